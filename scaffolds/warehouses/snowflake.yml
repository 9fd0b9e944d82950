name: Snowflake
adapters: [snowflake]
dialect: snowflake
quote: '"'
folds_to_upper: true
max_name_length: 255
rows: "tablesample bernoulli ({})"
blocks: "tablesample system ({}) seed (42)"
samples_views: false
random: "uniform(0::float, 1::float, random())"
text: "cast({} as varchar)"
hash: "to_number(substr(md5({}), 1, 8), 'XXXXXXXX')"
star_except: "* exclude ({})"
cluster: "cluster_by=[<< expressions[:3] | join(', ') >>]"
profile:
  needs_schema_usage: true
inspect:
  schema: |
    select table_name as "table_name", table_type as kind, row_count, bytes as byte_count
    from {{ relation.include(schema=false, identifier=false) }}.information_schema.tables
    where lower(table_schema) = lower({{ schema }})
  table: |
    {% for column in (run_query('describe table ' ~ relation) if rows else []) %}
        {% do rows.append({
            'column_name': column['name'], 'data_type': column['type'], 'is_protected': not not column.get('policy name'),
        }) %}
    {% endfor %}
