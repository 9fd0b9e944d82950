# What the warehouse says about the source tables. `dbt-thimble inspect` writes this file: commit it.
# Sizes are rounded down to two digits. After a merge conflict, `dbt-thimble sync` keeps both sides.
version: 1
tables:

  erp.customers:
    kind: table
    rows: 12000
    columns:
      id: BIGINT
      email: VARCHAR

  erp.lines:
    kind: table
    rows: 60000
    columns:
      id: BIGINT
      order_id: BIGINT
      shipped_on: DATE
      amount: BIGINT

  erp.orders:
    kind: table
    rows: 20000
    columns:
      id: BIGINT
      customer_id: INTEGER
      ordered_on: DATE
