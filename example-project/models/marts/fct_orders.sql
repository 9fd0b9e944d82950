with totals as (
    select
        order_id,
        sum(quantity) as plants,
        sum(revenue) as revenue,
        sum(margin) as margin
    from {{ ref('fct_order_lines') }}
    group by order_id
)

select
    orders.order_id,
    orders.customer_id,
    orders.ordered_at,
    totals.plants,
    totals.revenue,
    totals.margin,
    parcels.carrier,
    parcels.dispatched_at,
    parcels.was_damaged
from {{ ref('stg_orders') }} as orders
left join totals
    on orders.order_id = totals.order_id
left join {{ ref('stg_parcels') }} as parcels
    on orders.order_id = parcels.order_id
where not orders.is_cancelled
