{% for query in (fromjson(env_var('QUERIES')) if execute else []) %}
    {% set rows = [] %}
    {% for row in run_query(query) %}
        {% do rows.append(dict(zip(row.keys() | map('lower'), row.values() | map('string')))) %}
    {% endfor %}
    {{ print('rows: ' ~ tojson(rows)) }}
{% endfor %}
