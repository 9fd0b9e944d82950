with stock as (
    select
        part_id,
        count(*) as suppliers,
        sum(available_quantity) as available_quantity,
        min(unit_cost) as lowest_unit_cost
    from {{ ref('stg_supply') }}
    group by part_id
)

select parts.*, stock.suppliers, stock.available_quantity, stock.lowest_unit_cost
from {{ ref('stg_parts') }} as parts
left join stock on parts.part_id = stock.part_id
