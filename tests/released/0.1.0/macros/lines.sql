{% macro lines() %}{{ source_or_sample('erp', 'lines') }}{% endmacro %}
