# The members, loans, clicks and searches have no setting, so they get the default plan.
tables:
  # A rolling range and the warehouse's own sample clause, on a partitioned table.
  erp.orders: {role: root, date: ordered_on, window: 30 days, percent: 30}
  # A fixed range, on a view.
  erp.calls: {role: root, date: called_at, window: {from: 2024-02-01, to: 2024-03-01}, percent: 20}
  # A hash. Handovers refer to it twice, so it is built in two steps.
  erp.visits: {role: root, date: seen_at, window: 30 days, method: hash, key: customer_id}
  erp.items: {exclude_columns: [cost]}

joins:
  - erp.order_lines(order_id) -> erp.orders(id)
  - erp.order_lines(part_id, depot_id) -> erp.items(part_id, depot_id)
  - erp.parcels(order_id) -> erp.orders(id)
  - erp.cards(order_id) -> erp.orders(id)
