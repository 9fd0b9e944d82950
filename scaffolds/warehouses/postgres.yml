name: Postgres
adapters: [postgres]
dialect: postgres
quote: '"'
max_name_length: 63
rows: "tablesample bernoulli ({}) repeatable (42)"
samples_views: false
random: "random()"
text: "cast({} as text)"
hash: "('x' || substr(md5({}), 1, 8))::bit(32)::bigint"
distinct_recursion: true
cluster: "indexes=[<% for expression in expressions %>{'columns': [<< expression >>]}<% if not loop.last %>, <% endif %><% endfor %>]"
