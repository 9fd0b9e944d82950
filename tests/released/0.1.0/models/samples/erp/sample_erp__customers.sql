-- noqa: disable=all
-- fmt: off
-- Generated from thimble.yml by `dbt-thimble sync`. dbt-thimble seal: b43bacf04935
--
-- erp.customers follows: keeps the rows referred to by erp.orders.
-- This is a view, so that no protected value is copied, or to keep up with such a view.

{{ config(
    materialized='view',
    post_hook="{{ thimble_require_rows(source('erp', 'customers'), 'follows') }}",
) }}

with kept as (
    select customer_id as thimble_key from {{ ref('sample_erp__orders') }}
)

select *
from {{ source('erp', 'customers') }}
where exists (select 1 from kept where thimble_key = id)
