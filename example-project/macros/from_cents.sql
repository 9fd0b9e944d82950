{% macro from_cents(cents) -%}
    round(({{ cents }}) / 100, 2)
{%- endmacro %}
