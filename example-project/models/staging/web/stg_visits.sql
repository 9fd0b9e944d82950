select
    id as visit_id,
    customer_id,
    started_at,
    channel,
    pages
from {{ source('web', 'visits') }}
