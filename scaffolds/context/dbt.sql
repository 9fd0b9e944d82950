{# Stand-ins for dbt's own macros. `adapter__name` is the variant of `name` for one adapter. #}

{% macro generate_database_name(custom_database_name=none, node=none) -%}
    {{ target.database if custom_database_name is none else custom_database_name }}
{%- endmacro %}

{% macro generate_schema_name(custom_schema_name=none, node=none) -%}
    {{ target.schema }}{% if custom_schema_name is not none %}_{{ custom_schema_name | trim }}{% endif %}
{%- endmacro %}

{% macro generate_schema_name_for_env(custom_schema_name, node) -%}
    {{ custom_schema_name | trim if target.name == 'prod' and custom_schema_name is not none else target.schema }}
{%- endmacro %}

{% macro generate_alias_name(custom_alias_name=none, node=none) -%}
    {%- if custom_alias_name -%}
        {{ custom_alias_name | trim }}
    {%- else -%}
        {{ node.name }}{% if node.version %}_v{{ node.version | replace('.', '_') }}{% endif %}
    {%- endif -%}
{%- endmacro %}

{% macro should_full_refresh() %}{{ return(config.get('full_refresh') or false) }}{% endmacro %}

{% macro load_relation(relation) %}{{ return(thimble.existing(relation)) }}{% endmacro %}

{% macro load_cached_relation(relation) %}{{ return(thimble.existing(relation)) }}{% endmacro %}

{% macro get_columns_in_relation(relation) %}{{ return(adapter.get_columns_in_relation(relation)) }}{% endmacro %}

{% macro get_where_subquery(relation) %}{{ return(relation) }}{% endmacro %}

{# The header runs before the query and is no part of it. #}
{% macro set_sql_header(config) %}{% endmacro %}

{% macro before_begin(sql) %}{{ sql }}{% endmacro %}

{% macro in_transaction(sql) %}{{ sql }}{% endmacro %}

{% macro after_commit(sql) %}{{ sql }}{% endmacro %}

{% macro create_table_as(temporary, relation, compiled_code) -%}
    create {{ 'temporary' if temporary }} table {{ relation }} as {{ compiled_code }}
{%- endmacro %}

{% macro get_create_table_as_sql(temporary, relation, sql) %}{{ create_table_as(temporary, relation, sql) }}{% endmacro %}

{% macro create_view_as(relation, sql) %}create view {{ relation }} as {{ sql }}{% endmacro %}

{# Ours, which a hand-written sample may keep from the generated one. #}
{% macro thimble_as_in_dev(found) %}{{ return(found) }}{% endmacro %}
