select order_lines.id, prices.price
from {{ source('erp', 'order_lines') }} as order_lines
left join {{ source('erp', 'prices') }} as prices on order_lines.part_id = prices.part_id
