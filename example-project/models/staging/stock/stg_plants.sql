select
    id as plant_id,
    genus,
    cultivar,
    hardiness_zone
from {{ source('stock', 'plants') }}
