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
