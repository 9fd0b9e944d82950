name: Spark
adapters: [spark, databricks]
dialect: databricks
quote: "`"
max_name_length: 128
rows: "tablesample ({} percent) repeatable (42)"
samples_views: true
samples_after_filter: true
random: "rand(42)"
text: "cast({} as string)"
hash: "cast(conv(substr(md5({}), 1, 8), 16, 10) as bigint)"
# A partition for each distinct timestamp would be one for each row.
partition_types: [date]
partition: "partition_by=[<< column >>]"
