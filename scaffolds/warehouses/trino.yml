name: Trino
adapters: [trino]
dialect: trino
quote: '"'
max_name_length: 128
rows: "tablesample bernoulli ({})"
samples_views: true
random: "random()"
text: "cast({} as varchar)"
hash: "from_base(substr(to_hex(md5(to_utf8({}))), 1, 8), 16)"
date_prefix: "date "
config_aliases: {catalog: database}
location_keys: [properties.external_location, properties.location]
invoker_config: "view_security='invoker'"
inspect:
  schema: |
    {% set catalog = adapter.quote(relation.database) %}
    select table_name, tables.table_type as kind, columns.column_name, columns.data_type
    from {{ catalog }}.information_schema.tables as tables
    join {{ catalog }}.information_schema.columns as columns using (table_schema, table_name)
    where table_schema = {{ schema | lower }}
    order by columns.ordinal_position
  table: |
    {% if rows and rows[0]['kind'] == 'BASE TABLE' %}
        {% do rows.append({'row_count': run_query('show stats for ' ~ relation)[-1]['row_count']}) %}
    {% endif %}
