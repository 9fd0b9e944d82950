select
    cast(measured_at as date) as measured_on,
    avg(celsius) as mean_celsius,
    avg(humidity_percent) as mean_humidity_percent
from {{ ref('stg_readings') }}
group by 1
