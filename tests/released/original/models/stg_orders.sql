select orders.id, customer_id, ordered_on from {{ source('erp', 'orders') }}
