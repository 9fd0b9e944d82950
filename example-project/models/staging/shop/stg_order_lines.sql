select
    order_id,
    line_number,
    plant_id,
    pot_litres,
    quantity,
    price_cents
from {{ source('shop', 'order_lines') }}
