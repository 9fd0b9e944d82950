{#
    Stand-ins for dbt's cross-database macros. What they print can end up in a sample's join key,
    so each gives the same values as the real macro, or goes through `thimble.opaque`.
#}

{% macro type_string() -%}
    {%- if target.type in ['bigquery', 'spark', 'databricks'] -%}
        string
    {%- else -%}
        {{ 'varchar' if target.type in ['trino', 'athena'] else 'TEXT' }}
    {%- endif -%}
{%- endmacro %}
{% macro type_timestamp() %}timestamp{% endmacro %}
{% macro type_boolean() %}boolean{% endmacro %}
{% macro type_bigint() %}bigint{% endmacro %}
{% macro type_int() %}integer{% endmacro %}
{% macro type_float() -%}
    {{ {'bigquery': 'float64', 'trino': 'double', 'athena': 'double'}.get(target.type, 'float') }}
{%- endmacro %}
{% macro type_numeric() -%}
    {{ {'bigquery': 'numeric', 'duckdb': 'numeric(28,6)', 'postgres': 'numeric(28,6)'}.get(target.type, 'decimal(28,6)') }}
{%- endmacro %}

{% macro cast(field, type) %}cast({{ field }} as {{ type }}){% endmacro %}

{% macro safe_cast(field, type) -%}
    {%- set functions = {'bigquery': 'safe_cast', 'snowflake': 'try_cast', 'trino': 'try_cast', 'athena': 'try_cast'} -%}
    {{ functions.get(target.type, 'cast') }}({{ field }} as {{ type }})
{%- endmacro %}

{% macro concat(fields) -%}
    {%- if target.type in ['spark', 'databricks', 'trino'] -%}
        concat({{ fields | join(', ') }})
    {%- else -%}
        {{ fields | join(' || ') }}
    {%- endif -%}
{%- endmacro %}

{% macro hash(field) -%}
    {%- set text = 'cast(' ~ field ~ ' as ' ~ dbt.type_string() ~ ')' -%}
    {%- if target.type == 'bigquery' -%}
        to_hex(md5({{ text }}))
    {%- elif target.type in ['trino', 'athena'] -%}
        lower(to_hex(md5(to_utf8({{ text }}))))
    {%- else -%}
        md5({{ text }})
    {%- endif -%}
{%- endmacro %}

{% macro string_literal(value) %}'{{ value }}'{% endmacro %}

{% macro escape_single_quotes(expression) -%}
    {{ expression | replace("'", "\\'" if target.type in ['bigquery', 'snowflake', 'spark', 'databricks'] else "''") }}
{%- endmacro %}

{% macro length(expression) %}length({{ expression }}){% endmacro %}

{% macro replace(field, old_chars, new_chars) %}replace({{ field }}, {{ old_chars }}, {{ new_chars }}){% endmacro %}

{% macro position(substring_text, string_text) -%}
    {%- if target.type == 'bigquery' -%}
        strpos({{ string_text }}, {{ substring_text }})
    {%- else -%}
        position({{ substring_text }} in {{ string_text }})
    {%- endif -%}
{%- endmacro %}

{% macro right(string_text, length_expression) -%}
    {%- if target.type in ['trino', 'athena'] -%}
        {{ thimble.opaque(string_text) }}
    {%- else -%}
        right({{ string_text }}, {{ length_expression }})
    {%- endif -%}
{%- endmacro %}

{% macro split_part(string_text, delimiter_text, part_number) -%}
    {%- if part_number is not integer or part_number < 1 or target.type in ['spark', 'databricks'] -%}
        {{ thimble.opaque(string_text) }}
    {%- elif target.type == 'bigquery' -%}
        split({{ string_text }}, {{ delimiter_text }})[safe_offset({{ part_number - 1 }})]
    {%- elif target.type == 'duckdb' -%}
        string_split({{ string_text }}, {{ delimiter_text }})[{{ part_number }}]
    {%- else -%}
        split_part({{ string_text }}, {{ delimiter_text }}, {{ part_number }})
    {%- endif -%}
{%- endmacro %}

{% macro current_timestamp() %}current_timestamp{% endmacro %}
{% macro current_timestamp_backcompat() %}current_timestamp{% endmacro %}

{% macro date(year, month, day) %}cast('{{ '%04d-%02d-%02d' | format(year, month, day) }}' as date){% endmacro %}

{% macro date_trunc(datepart, date) -%}
    {%- if target.type == 'bigquery' -%}
        timestamp_trunc(cast({{ date }} as timestamp), {{ datepart }})
    {%- else -%}
        date_trunc('{{ datepart }}', {{ date }})
    {%- endif -%}
{%- endmacro %}

{% macro dateadd(datepart, interval, from_date_or_timestamp) -%}
    {%- if target.type == 'bigquery' -%}
        datetime_add(cast({{ from_date_or_timestamp }} as datetime), interval {{ interval }} {{ datepart }})
    {%- elif target.type in ['duckdb', 'postgres'] -%}
        {%- set step = '3 months' if datepart | lower == 'quarter' else '1 ' ~ datepart -%}
        ({{ from_date_or_timestamp }} + interval '{{ step }}' * ({{ interval }}))
    {%- elif target.type in ['trino', 'athena'] -%}
        date_add('{{ datepart }}', {{ interval }}, {{ from_date_or_timestamp }})
    {%- elif target.type in ['spark', 'databricks'] -%}
        timestampadd({{ datepart }}, {{ interval }}, {{ from_date_or_timestamp }})
    {%- else -%}
        dateadd({{ datepart }}, {{ interval }}, {{ from_date_or_timestamp }})
    {%- endif -%}
{%- endmacro %}

{# Adapters differ in how they count the boundaries between two dates. #}
{% macro datediff(first_date, second_date, datepart) %}{{ thimble.opaque(first_date, second_date) }}{% endmacro %}

{% macro last_day(date, datepart) %}{{ thimble.opaque(date) }}{% endmacro %}

{% macro date_spine(datepart, start_date, end_date) -%}
    select {{ thimble.opaque() }} as date_{{ datepart }}
{%- endmacro %}

{% macro generate_series(upper_bound) %}select {{ thimble.opaque() }} as generated_number{% endmacro %}

{# An aggregate is never copied into a key, so one spelling serves every adapter. #}
{% macro any_value(expression) %}any_value({{ expression }}){% endmacro %}
{% macro bool_or(expression) %}bool_or({{ expression }}){% endmacro %}
{% macro listagg(measure, delimiter_text="','") %}string_agg({{ measure }}, {{ delimiter_text }}){% endmacro %}

{% macro except() %}except{{ ' distinct' if target.type == 'bigquery' }}{% endmacro %}
{% macro intersect() %}intersect{{ ' distinct' if target.type == 'bigquery' }}{% endmacro %}
