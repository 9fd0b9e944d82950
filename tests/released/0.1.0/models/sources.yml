sources:
  - name: erp
    tables:
      - name: orders
        config: {event_time: ordered_on}
      - name: lines
      - name: customers
        columns:
          - name: email
            config: {meta: {contains_pii: true}}
