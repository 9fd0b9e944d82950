# Generated from thimble.yml by `dbt-thimble sync`. dbt-thimble seal: 747c76e4e869
version: 2

sources:
  - name: sample_erp
    description: "Samples of erp, which dev targets read in its place."
    loader: dbt-thimble
    schema: sample_raw
    config:
      enabled: true
      freshness: null
    tables:
      - name: customers
        identifier: sample_erp__customers
      - name: lines
        identifier: sample_erp__lines
      - name: orders
        identifier: sample_erp__orders
        config:
          event_time: ordered_on

# These samples are views, and carry the labels of any protected data.
models:
  - name: sample_erp__customers
    columns:
      - name: email
        config:
          meta: {contains_pii: true}
