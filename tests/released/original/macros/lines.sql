{% macro lines() %}{{ source('erp', 'lines') }}{% endmacro %}
