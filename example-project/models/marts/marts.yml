models:
  - name: fct_order_lines
    description: One row for each line of a paid order, with its margin.
    config:
      tags: [sales]
      meta: {owner: finance}

  - name: fct_orders
    description: One row for each paid order, with its parcel.
    config:
      tags: [sales]
      meta: {owner: finance}
    columns:
      - name: order_id
        data_tests: [unique]
      - name: revenue
        data_tests: [not_null]
      - name: dispatched_at
        data_tests: [not_null]
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: ref('dim_customers'), field: customer_id}

  - name: genus_sales
    description: Sales by day and genus.
    config:
      tags: [sales, daily]
      meta: {owner: buying}

  - name: carrier_damage
    description: What each carrier breaks.
    config:
      tags: [logistics]
      meta: {owner: depot}

  - name: fct_visits
    description: One row for each visit to the web shop.
    config:
      tags: [customers, daily]
      meta: {owner: marketing}

  - name: dim_customers
    description: One row for each customer with an account.
    config:
      tags: [customers]
      meta: {owner: marketing}
    columns:
      - name: customer_id
        data_tests: [unique]
