{# Only these targets read samples. THIMBLE=off in the environment makes one run read real data. #}
{% macro thimble_is_dev() %}
    {{ return(
        target.name in [<< dev_targets | map("jinja") | join(", ") >>]
        and env_var('THIMBLE', 'on') | lower not in ['off', 'false', '0']
    ) }}
{% endmacro %}


{# False while dbt parses, so the graph always shows the real source. False in unit tests, hooks
   and run-operations too. #}
{% macro use_samples() %}
    {{ return(
        execute
        and thimble_is_dev()
        and model is defined
        and model.resource_type in ['model', 'snapshot', 'test', 'analysis', 'sql_operation']
    ) }}
{% endmacro %}


{% macro thimble_has_sample(source_name, table_name) %}
    {{ return(<< ("source." ~ project ~ "." ~ prefix) | jinja >> ~ source_name ~ '.' ~ table_name in graph.sources) }}
{% endmacro %}


{# The table's sample on a dev target, and the real table on every other. #}
{% macro source_or_sample(source_name, table_name) %}
    {% if use_samples() and thimble_has_sample(source_name, table_name) %}
        {{ return(builtins.source(<< prefix | jinja >> ~ source_name, table_name)) }}
    {% endif %}
    {{ return(<< "builtins." if switch == "override" >>source(source_name, table_name, *varargs, **kwargs)) }}
{% endmacro %}
<% if switch == "override" %>


{% macro source(source_name, table_name) %}
    {{ return(source_or_sample(source_name, table_name)) }}
{% endmacro %}
<% endif %>


{# Gives a sample its table's name, for a query that qualifies columns with that name. #}
{% macro sample_alias(source_name, table_name) %}
    {% if use_samples() and thimble_has_sample(source_name, table_name) %}
        {{ return(' as ' ~ builtins.source(source_name, table_name).include(database=false, schema=false).render()) }}
    {% endif %}
    {{ return('') }}
{% endmacro %}
