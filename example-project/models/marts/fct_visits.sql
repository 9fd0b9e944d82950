{{ config(materialized='incremental', unique_key='visit_id') }}

select
    visits.visit_id,
    visits.customer_id,
    visits.started_at,
    visits.channel,
    visits.pages,
    coalesce(customers.is_trade, false) as is_trade
from {{ ref('stg_visits') }} as visits
left join {{ ref('stg_customers') }} as customers
    on visits.customer_id = customers.customer_id
{% if is_incremental() %}
    where visits.started_at > (select max(loaded.started_at) from {{ this }} as loaded)
{% endif %}
