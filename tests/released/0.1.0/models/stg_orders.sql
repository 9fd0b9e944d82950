select orders.id, customer_id, ordered_on from {{ source_or_sample('erp', 'orders') ~ sample_alias('erp', 'orders') }}
