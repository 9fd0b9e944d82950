select
    date_trunc('month', ordered_on) as order_month,
    segment,
    brand,
    sum(quantity) as quantity,
    sum(revenue) as revenue,
    sum(revenue - cost) as margin
from {{ ref('fct_order_lines') }}
group by 1, 2, 3
