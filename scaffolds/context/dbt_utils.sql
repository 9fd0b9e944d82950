{# Stand-ins for common macros of dbt_utils, used where the package is not installed. #}

{% macro generate_surrogate_key(field_list) -%}
    {%- set blank = var('surrogate_key_treat_nulls_as_empty_strings', false) -%}
    {{ dbt_utils.hash_of_fields(field_list, '' if blank else '_dbt_utils_surrogate_key_null_') }}
{%- endmacro %}

{% macro surrogate_key(field_list) -%}
    {{ dbt_utils.hash_of_fields([field_list] + varargs | list if field_list is string else field_list, '') }}
{%- endmacro %}

{% macro hash_of_fields(fields, null_text) -%}
    {%- set parts = [] -%}
    {%- for field in fields -%}
        {%- do parts.extend(["'-'"] if parts else []) -%}
        {%- do parts.append('coalesce(cast(' ~ field ~ ' as ' ~ dbt.type_string() ~ "), '" ~ null_text ~ "')") -%}
    {%- endfor -%}
    {{ dbt.hash(dbt.concat(parts)) }}
{%- endmacro %}

{% macro group_by(n) %}group by {{ range(1, n + 1) | join(', ') }}{% endmacro %}

{% macro safe_divide(numerator, denominator) %}({{ numerator }}) / nullif(({{ denominator }}), 0){% endmacro %}

{% macro safe_add(field_list) -%}
    {% for field in field_list %}{{ ' + ' if not loop.first }}coalesce({{ field }}, 0){% endfor %}
{%- endmacro %}

{% macro safe_subtract(field_list) -%}
    {% for field in field_list %}{{ ' - ' if not loop.first }}coalesce({{ field }}, 0){% endfor %}
{%- endmacro %}

{% macro generate_series(upper_bound) %}{{ dbt.generate_series(upper_bound) }}{% endmacro %}

{% macro slugify(string) -%}
    {%- set words = modules.re.sub('[^a-z0-9_]', '', modules.re.sub('[ -]+', '_', string | string | lower)) -%}
    {{ return('_' ~ words if words[:1].isdigit() else words) }}
{%- endmacro %}

{% macro pivot(
    column, values, alias=true, agg='sum', cmp='=', prefix='', suffix='', then_value=1, else_value=0,
    quote_identifiers=true, distinct=false
) -%}
    {%- for value in values -%}
        {%- set name = prefix ~ value ~ suffix -%}
        {{ ', ' if not loop.first }}{{ agg }}({{ 'distinct ' if distinct }}case
            when {{ column }} {{ cmp }} '{{ dbt.escape_single_quotes(value) }}' then {{ then_value }} else {{ else_value }}
        end){% if alias %} as {{ adapter.quote(name) if quote_identifiers else dbt_utils.slugify(name) }}{% endif %}
    {%- endfor -%}
{%- endmacro %}

{% macro log_info(message) %}{% endmacro %}
