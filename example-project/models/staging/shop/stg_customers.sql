select
    id as customer_id,
    name as customer_name,
    region_code,
    is_trade,
    joined_on
from {{ source('shop', 'customers') }}
