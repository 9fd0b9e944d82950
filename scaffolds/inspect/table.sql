{# The facts about one source table. A schema is listed once, however many of its tables are asked for. #}
{% set relation = builtins.source(item.source, item.table) %}
{% set place = (relation.database, relation.schema) %}
{% if place not in memory %}
    {% set schema = dbt.string_literal(dbt.escape_single_quotes(relation.schema)) %}
    {% set listing = [] %}
    {% set query %}<< schema >>{% endset %}
    {% do listing.extend(run_query(query) if query | trim else []) %}
    {% do memory.update({place: {}}) %}
    {% for row in listing %}
        {% do memory[place].setdefault(row['table_name'] | lower, []).append(row) %}
    {% endfor %}
{% endif %}
{% set listed = memory[place].get(relation.identifier | lower, []) %}
{% do rows.extend(listed | selectattr('table_name', 'eq', relation.identifier) | list or listed) %}
<< table >>
