name: BigQuery
adapters: [bigquery]
dialect: bigquery
quote: "`"
backslash_escapes: true
max_name_length: 255
blocks: "tablesample system ({} percent)"
samples_views: false
random: "rand()"
text: "cast({} as string)"
hash: "cast(concat('0x', substr(to_hex(md5({})), 1, 8)) as int64)"
star_except: "* except ({})"
bills_bytes: true
pseudo_columns: [_TABLE_SUFFIX, _PARTITIONTIME, _PARTITIONDATE, _FILE_NAME]
partition_types: [date, timestamp, datetime]
# A dataset's default expiry counts from each partition's date, so an old range would expire on arrival.
partition: >-
  partition_by={'field': << column >>, 'data_type': '<< type >>'<% if by_month %>, 'granularity': 'month'<% endif %>}

  partition_expiration_days=36500
cluster: "cluster_by=[<< columns[:4] | join(', ') >>]"
profile:
  schema_key: dataset
  extra: "maximum_bytes_billed: 100000000000  # 100 GB: a larger build fails and costs nothing"
