name: Athena
adapters: [athena]
dialect: trino
quote: '"'
max_name_length: 128
rows: "tablesample bernoulli ({})"
samples_views: true
random: "random()"
text: "cast({} as varchar)"
hash: "from_base(substr(to_hex(md5(to_utf8({}))), 1, 8), 16)"
date_prefix: "date "
bills_bytes: true
config_aliases: {catalog: database}
location_keys: [external_location]
inspect:
  schema: |
    {% set catalog = '"' ~ relation.database ~ '"' %}
    select table_name, tables.table_type as kind, columns.column_name, columns.data_type,
        case when columns.extra_info = 'partition key' then columns.column_name end as partition_column
    from {{ catalog }}.information_schema.tables as tables
    join {{ catalog }}.information_schema.columns as columns using (table_schema, table_name)
    where table_schema = {{ schema | lower }}
    order by columns.ordinal_position
