select
    cast(ordered_at as date) as ordered_on,
    genus,
    count(distinct order_id) as orders,
    sum(quantity) as plants,
    sum(revenue) as revenue,
    sum(margin) as margin
from {{ ref('fct_order_lines') }}
group by 1, 2
