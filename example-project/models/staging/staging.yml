models:
  - name: stg_customers
    columns:
      - name: customer_id
        data_tests: [unique, not_null]

  - name: stg_regions
    columns:
      - name: region_code
        data_tests: [unique]

  - name: stg_orders
    config:
      event_time: ordered_at
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: ref('stg_customers'), field: customer_id}

  - name: stg_order_lines
    columns:
      - name: order_id
        data_tests:
          - relationships:
              arguments: {to: ref('stg_orders'), field: order_id}

  - name: stg_plants
    columns:
      - name: plant_id
        data_tests: [unique]

  - name: stg_visits
    columns:
      - name: visit_id
        data_tests: [unique]

unit_tests:
  - name: cancelled_orders_are_flagged
    model: stg_orders
    given:
      - input: source('shop', 'orders')
        rows:
          - {id: 1, status: paid}
          - {id: 2, status: cancelled}
    expect:
      rows:
        - {order_id: 1, is_cancelled: false}
        - {order_id: 2, is_cancelled: true}
