with deliveries as (
    select
        supplier_id,
        sum(cost) as spend,
        avg(cast(is_late as integer)) as late_share,
        avg(cast(is_returned as integer)) as returned_share
    from {{ ref('fct_order_lines') }}
    group by supplier_id
)

select
    suppliers.supplier_id,
    suppliers.supplier_name,
    nations.nation,
    deliveries.spend,
    deliveries.late_share,
    deliveries.returned_share,
    rank() over (partition by nations.nation order by deliveries.spend desc) as rank_in_nation
from {{ ref('stg_suppliers') }} as suppliers
join {{ ref('dim_nations') }} as nations on suppliers.nation_id = nations.nation_id
left join deliveries on suppliers.supplier_id = deliveries.supplier_id
