# To see the BigQuery output: dbt-thimble init --dry-run --profiles-dir bigquery
fernhill:
  target: dev
  outputs:
    dev: {type: bigquery, method: oauth, project: fernhill-data, dataset: dev}
    prod: {type: bigquery, method: oauth, project: fernhill-data, dataset: analytics}
    sample:
      type: bigquery
      method: oauth
      project: fernhill-data
      dataset: sample_raw
      maximum_bytes_billed: 100000000000
