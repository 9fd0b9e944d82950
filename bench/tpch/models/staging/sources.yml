# No joins and no keys are declared. The two event times are what `dbt --sample` filters by.
sources:
  - name: erp
    database: raw
    schema: main
    tables:
      - name: orders
        config: {event_time: o_orderdate}
      - name: lineitem
        config: {event_time: l_shipdate}
      - name: customer
      - name: part
      - name: supplier
      - name: partsupp
      - name: nation
      - name: region
