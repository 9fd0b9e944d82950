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
