fernhill:
  target: dev
  outputs:
    dev: {type: duckdb, path: warehouse.duckdb, schema: dev, threads: 2}
    prod: {type: duckdb, path: warehouse.duckdb, schema: analytics, threads: 2}
    sample: {type: duckdb, path: warehouse.duckdb, schema: sample_raw, threads: 2}
