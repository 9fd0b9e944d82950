select
    plant_id,
    pot_litres,
    cost_cents
from {{ source('stock', 'items') }}
