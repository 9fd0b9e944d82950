select
    lines.order_id,
    lines.line_number,
    orders.customer_id,
    orders.ordered_at,
    plants.plant_id,
    plants.genus,
    lines.pot_litres,
    lines.quantity,
    {{ from_cents('lines.quantity * lines.price_cents') }} as revenue,
    {{ from_cents('lines.quantity * (lines.price_cents - items.cost_cents)') }} as margin
from {{ ref('stg_order_lines') }} as lines
inner join {{ ref('stg_orders') }} as orders
    on lines.order_id = orders.order_id
inner join {{ ref('stg_items') }} as items
    on lines.plant_id = items.plant_id and lines.pot_litres = items.pot_litres
inner join {{ ref('stg_plants') }} as plants
    on items.plant_id = plants.plant_id
where not orders.is_cancelled
