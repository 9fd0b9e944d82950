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
