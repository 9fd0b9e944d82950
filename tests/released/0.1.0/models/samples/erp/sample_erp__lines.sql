-- noqa: disable=all
-- fmt: off
-- Generated from thimble.yml by `dbt-thimble sync`. dbt-thimble seal: a8ae88175663
--
-- erp.lines follows: a child of erp.orders.

{{ config(
    materialized='table',
    post_hook="{{ thimble_require_rows(source('erp', 'lines'), 'follows') }}",
) }}

with kept as (
    select id as thimble_key from {{ ref('sample_erp__orders') }}
)

select *
from {{ source('erp', 'lines') }}
where exists (select 1 from kept where thimble_key = order_id)
