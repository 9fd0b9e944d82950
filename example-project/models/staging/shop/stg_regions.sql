select
    code as region_code,
    name as region_name,
    hardiness_zone
from {{ source('shop', 'regions') }}
