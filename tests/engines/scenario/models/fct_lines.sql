select order_lines.id, order_lines.order_id, orders.ordered_on, items.part_id, parcels.id as parcel_id, cards.card_number
from {{ source('erp', 'order_lines') }} as order_lines
inner join {{ source('erp', 'orders') }} as orders on order_lines.order_id = orders.id
inner join {{ source('erp', 'items') }} as items
    on order_lines.part_id = items.part_id and order_lines.depot_id = items.depot_id
inner join {{ source('erp', 'parcels') }} as parcels on parcels.order_id = orders.id
inner join {{ source('erp', 'cards') }} as cards on cards.order_id = orders.id
