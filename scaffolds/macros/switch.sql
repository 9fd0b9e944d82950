<# These macros also run in the models of a project that installs this one. There they are found only
   under `own`, the project's name and a dot, and they use no variable that could hide that name. #>
{# Only these targets read samples, and only in this project, not in one that installs it. #}
{% macro thimble_is_dev() %}
    {{ return(
        project_name == << project | jinja >>
        and << is_dev >>
        and env_var('THIMBLE', 'on') | lower not in ['off', 'false', '0']
        and env_var('DBT_THIMBLE', 'on') | lower not in ['off', 'false', '0', 'measure']
    ) }}
{% endmacro %}


{# False while dbt parses, so the graph always shows the real source. False in unit tests,
   on-run hooks and run-operations too. #}
{% macro use_samples() %}
    {% if execute and << own >>thimble_is_dev() and model is defined
        and model.resource_type in ['model', 'snapshot', 'test', 'analysis', 'sql_operation'] %}
        {% do << own >>thimble_require_guard() %}
        {{ return(true) }}
    {% endif %}
    {{ return(false) }}
{% endmacro %}


{% macro thimble_has_sample(source_name, table_name) %}
    {{ return(<< ("source." ~ project ~ "." ~ prefix) | jinja >> ~ source_name ~ '.' ~ table_name in graph.get('thimble_samples', graph.sources)) }}
{% endmacro %}


{# The table's sample on a dev target, and the real table on every other. #}
{% macro source_or_sample(source_name, table_name) %}
    {% if << own >>use_samples() and << own >>thimble_has_sample(source_name, table_name) %}
        {{ return(builtins.source(<< prefix | jinja >> ~ source_name, table_name)) }}
    {% endif %}
    {{ return(<< "builtins." if switch == "override" >>source(source_name, table_name, *varargs, **kwargs)) }}
{% endmacro %}
<% if switch == "override" %>


{% macro source(source_name, table_name) %}
    {{ return(<< own >>source_or_sample(source_name, table_name)) }}
{% endmacro %}
<% endif %>


{# Gives a sample its table's name, for a query that qualifies columns with that name. #}
{% macro sample_alias(source_name, table_name) %}
    {% if use_samples() and thimble_has_sample(source_name, table_name) %}
        {{ return(' as ' ~ builtins.source(source_name, table_name).include(database=false, schema=false).render()) }}
    {% endif %}
    {{ return('') }}
{% endmacro %}
