select orders.id, orders.ordered_on, orders.customer_id, customers.segment
from {{ source('erp', 'orders') }} as orders
left join {{ source('erp', 'customers') }} as customers on orders.customer_id = customers.id
