-- What a dev build read, seen through its staging views, so that every method is counted alike.
attach 'raw.duckdb' (read_only);

with kept as (
    select order_id, count(*) as lines from dev.stg_order_lines group by order_id
),

actual as (
    select l_orderkey as order_id, count(*) as lines
    from raw.lineitem
    where l_orderkey in (select order_id from dev.stg_orders)
    group by l_orderkey
)

select
    (select count(*) from dev.stg_orders) as orders,
    (select count(*) from dev.stg_order_lines) as lines,
    (select count(*) from dev.stg_customers)
    + (select count(*) from dev.stg_parts)
    + (select count(*) from dev.stg_suppliers)
    + (select count(*) from dev.stg_supply)
    + (select count(*) from dev.stg_nations)
    + (select count(*) from dev.stg_regions) as other_rows,
    (select count(*) from dev.fct_order_lines) as joined_lines,
    (select count(*) from kept join actual using (order_id, lines)) as whole_orders
