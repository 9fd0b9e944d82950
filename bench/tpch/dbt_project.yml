name: tpch
profile: tpch

models:
  tpch:
    staging:
      +materialized: view
    marts:
      +materialized: table
