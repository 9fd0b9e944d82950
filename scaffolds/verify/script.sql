{# Measures one sample or one join. The samples come first, and a join is left out unless its samples are `usable`. #}
{% set usable = memory.setdefault('usable', []) %}
{% if item.sample is defined %}
    {% set sample = builtins.source(item.sample.source, item.sample.table) %}
    {% if adapter.get_relation(sample.database, sample.schema, sample.identifier) is not none %}
        {% set real = builtins.source(item.real.source, item.real.table).replace_path(**dict(item.real.dev_path)) %}
        {% set has = adapter.get_columns_in_relation(sample) | map(attribute='name') | map('lower') | list %}
        {% set copied = adapter.get_columns_in_relation(real) if item.copies_columns else [] %}
        {% set wanted = copied | map(attribute='name') | map('lower') | reject('in', item.excluded) | list + item.needed %}
        {% for name in wanted | unique | reject('in', has) %}
            {% do rows.append({'lacks': name}) %}
        {% endfor %}
        {% for name in item.excluded | select('in', has) %}
            {% do rows.append({'still_has': name}) %}
        {% endfor %}
        {% if not rows %}
            {% do usable.append(item.id) %}
            {% do rows.extend(run_query(render(item.query))) %}
            {% do rows.append({'source_newest': render(item.source_newest) | trim}) %}
        {% endif %}
    {% endif %}
{% elif not item.samples | reject('in', usable) | list %}
    {% do rows.extend(run_query(render(item.query))) %}
    {# The real parent is only read when there are orphans to explain. #}
    {% if item.missed and rows[0][0] != rows[0][1] %}
        {% do rows.extend(run_query(render(item.missed))) %}
    {% endif %}
{% endif %}
