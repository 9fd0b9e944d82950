with orders as (
    select
        customer_id,
        count(*) as orders,
        sum(revenue) as revenue
    from {{ ref('fct_orders') }}
    group by customer_id
),

visits as (
    select
        customer_id,
        max(started_at) as last_visit_at
    from {{ ref('fct_visits') }}
    group by customer_id
)

select
    customers.customer_id,
    customers.customer_name,
    customers.joined_on,
    regions.region_name,
    coalesce(orders.orders, 0) as orders,
    coalesce(orders.revenue, 0) as revenue,
    visits.last_visit_at
from {{ ref('stg_customers') }} as customers
inner join {{ ref('stg_regions') }} as regions
    on customers.region_code = regions.region_code
left join orders
    on customers.customer_id = orders.customer_id
left join visits
    on customers.customer_id = visits.customer_id
