name: Redshift
adapters: [redshift]
dialect: redshift
quote: '"'
max_name_length: 127
samples_views: false
random: "random()"
text: "cast({} as varchar)"
hash: "strtol(substring(md5({}), 1, 8), 16)"
partition_types: [date, timestamp, datetime]
partition: "sort=[<< column >>]"
cluster: "dist=<< expressions[0] >>"
config_aliases: {dbname: database}
profile:
  needs_schema_usage: true
inspect:
  # The sizes need a grant, and cannot be joined to the views that live on the leader node.
  schema: |
    {% if run_query("select has_table_privilege('svv_table_info', 'select')")[0][0] %}
        {% do listing.extend(run_query(
            'select "table" as table_name, estimated_visible_rows as row_count, size * 1048576 as byte_count '
            ~ 'from svv_table_info where lower("schema") = lower(' ~ schema ~ ')'
        )) %}
    {% endif %}
    select table_name, tables.table_type as kind, columns.column_name, columns.data_type
    from svv_tables as tables
    join svv_columns as columns using (table_catalog, table_schema, table_name)
    where lower(table_schema) = lower({{ schema }})
    order by columns.ordinal_position
