{# The warehouse's statistics on the columns of one source table. #}
{% set relation = builtins.source(item.source, item.table) %}
{% set query %}<< key_statistics >>{% endset %}
{% do rows.extend(run_query(query)) %}
