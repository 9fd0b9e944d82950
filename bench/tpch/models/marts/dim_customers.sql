with history as (
    select
        customer_id,
        count(*) as orders,
        min(ordered_on) as first_ordered_on,
        max(ordered_on) as last_ordered_on,
        sum(revenue) as lifetime_revenue
    from {{ ref('fct_orders') }}
    group by customer_id
)

select
    customers.*,
    nations.nation,
    nations.region,
    coalesce(history.orders, 0) as orders,
    history.first_ordered_on,
    history.last_ordered_on,
    history.lifetime_revenue
from {{ ref('stg_customers') }} as customers
join {{ ref('dim_nations') }} as nations on customers.nation_id = nations.nation_id
left join history on customers.customer_id = history.customer_id
