select
    measured_at,
    celsius,
    humidity_percent
from {{ source('glasshouse', 'readings') }}
