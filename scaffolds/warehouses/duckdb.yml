name: DuckDB
adapters: [duckdb]
dialect: duckdb
quote: '"'
max_name_length: 255
rows: "tablesample bernoulli ({} percent) repeatable (42)"
samples_views: true
random: "random()"
text: "cast({} as varchar)"
hash: "('0x' || substr(md5({}), 1, 8))::bigint"
star_except: "* exclude ({})"
distinct_recursion: true
is_embedded: true
location_keys: [location, glue_database]
file_materialization: external
inspect:
  schema: |
    select
        columns.table_name, if(tables.table_oid is null, 'view', 'table') as kind,
        tables.estimated_size as row_count, columns.column_name, columns.data_type
    from duckdb_columns() as columns
    left join duckdb_tables() as tables using (database_oid, table_oid)
    where lower(columns.schema_name) = lower({{ schema }})
        and lower(columns.database_name) = lower('{{ dbt.escape_single_quotes(relation.database) }}')
    order by columns.column_index
