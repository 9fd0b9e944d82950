select lines.order_id, lines.line_number
from {{ ref('stg_order_lines') }} as lines
left join {{ ref('stg_items') }} as items
    on lines.plant_id = items.plant_id and lines.pot_litres = items.pot_litres
where items.plant_id is null
