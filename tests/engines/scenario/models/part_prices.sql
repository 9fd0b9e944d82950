with sold as (select part_id, count(*) as times from {{ source('erp', 'order_lines') }} group by part_id),

priced as (select part_id, max(price) as price from {{ source('erp', 'prices') }} group by part_id)

select sold.part_id, sold.times, priced.price
from sold
left join priced on sold.part_id = priced.part_id
