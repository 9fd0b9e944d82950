sources:
  - name: shop
    schema: raw_shop
    tables:
      - name: customers
      - name: regions
      - name: orders
        config:
          event_time: ordered_at
        columns:
          - name: customer_id
            description: Empty for a guest.
          - name: ordered_at
            data_type: timestamp
      - name: order_lines

  - name: stock
    schema: raw_stock
    tables:
      - name: plants
      - name: items
        description: One row for each plant and size of pot.

  - name: depot
    schema: raw_depot
    tables:
      - name: parcels
        description: A view of the depot's log, without voided labels.

  - name: web
    schema: raw_web
    tables:
      - name: visits
        columns:
          - name: started_at
            data_type: timestamp

  - name: glasshouse
    schema: raw_glasshouse
    tables:
      - name: readings
        description: The air in the glasshouse, every few minutes.
        config:
          event_time: measured_at
        columns:
          - name: measured_at
            data_type: timestamp
