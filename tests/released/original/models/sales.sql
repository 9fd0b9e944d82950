select o.id, c.email, l.amount
from {{ lines() }} as l
join {{ ref('stg_orders') }} as o on l.order_id = o.id
join {{ source("erp", "customers") }} as c on o.customer_id = c.id
