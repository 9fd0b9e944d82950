select
    tracking_code,
    order_id,
    carrier,
    dispatched_at,
    was_damaged
from {{ source('depot', 'parcels') }}
