# Your choices for dbt-thimble. Joins, roles and dates are inferred on every run: `dbt-thimble plan`
# shows them, and `dbt-thimble sync` applies a change here.

adapter: duckdb
dev_targets: [dev] # only these read samples
sample_schema: sample_raw
targets: # from profiles.yml, so that no sample flows into a relation that dev shares with production
  dev: {database: warehouse, schema: dev}
  prod: {database: warehouse, schema: analytics}

# percent: 10
# window: 90 days # or {from: 2024-01-01, to: 2024-04-01}, or all

# tables:
#   source.table: {role: root, date: created_at, percent: 30}
# joins:
#   - source.child(parent_id) -> source.parent(id)
