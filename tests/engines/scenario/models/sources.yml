sources:
  - name: erp
    tables:
      - name: orders
      - name: order_lines
      - name: customers
      - name: items
      - name: parcels
      - name: visits
      - name: calls
