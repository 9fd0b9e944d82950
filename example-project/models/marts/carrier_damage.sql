select
    carrier,
    count(*) as parcels,
    avg(case when was_damaged then 1 else 0 end) as share_damaged,
    sum(case when was_damaged then revenue else 0 end) as revenue_lost
from {{ ref('fct_orders') }}
group by carrier
