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
