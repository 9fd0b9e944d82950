with totals as (
    select
        order_id,
        count(*) as lines,
        sum(revenue) as revenue,
        sum(revenue - cost) as margin,
        bool_or(is_late) as has_late_line
    from {{ ref('fct_order_lines') }}
    group by order_id
)

select orders.*, totals.lines, totals.revenue, totals.margin, totals.has_late_line
from {{ ref('stg_orders') }} as orders
left join totals on orders.order_id = totals.order_id
