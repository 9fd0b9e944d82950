select
    lines.order_id,
    lines.line_number,
    orders.ordered_on,
    orders.customer_id,
    customers.segment,
    lines.part_id,
    parts.brand,
    lines.supplier_id,
    suppliers.nation_id as supplier_nation_id,
    lines.ship_mode,
    lines.is_returned,
    lines.received_on > lines.promised_on as is_late,
    lines.quantity,
    cast(lines.list_amount * (1 - lines.discount_rate) as decimal(15, 2)) as revenue,
    cast(lines.quantity * supply.unit_cost as decimal(15, 2)) as cost
from {{ ref('stg_order_lines') }} as lines
join {{ ref('stg_orders') }} as orders on lines.order_id = orders.order_id
join {{ ref('stg_customers') }} as customers on orders.customer_id = customers.customer_id
join {{ ref('stg_parts') }} as parts on lines.part_id = parts.part_id
join {{ ref('stg_suppliers') }} as suppliers on lines.supplier_id = suppliers.supplier_id
join {{ ref('stg_supply') }} as supply on lines.part_id = supply.part_id and lines.supplier_id = supply.supplier_id
