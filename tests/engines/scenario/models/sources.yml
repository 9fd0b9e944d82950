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
      - name: prices
      - name: agents
      - name: handovers
      - name: members
      - name: loans
        config: {event_time: lent_on}
      - name: clicks
      - name: searches
      - name: cards
        columns:
          - name: card_number
            config:
              meta: {contains_pii: true}
