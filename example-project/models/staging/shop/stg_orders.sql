select
    id as order_id,
    customer_id,
    ordered_at,
    status = 'cancelled' as is_cancelled
from {{ source('shop', 'orders') }}
