-- noqa: disable=all
-- fmt: off
-- Generated from thimble.yml by `dbt-thimble sync`. dbt-thimble seal: bd201bb272aa
--
-- erp.orders is a root: other tables hang off it.

{{ config(
    materialized='table',
    post_hook="{{ thimble_require_rows(source('erp', 'orders'), 'root') }}",
) }}
{%- set window = thimble_last_days(source('erp', 'orders'), 'ordered_on', 90) %}

select *
from {{ source('erp', 'orders') }} tablesample bernoulli (10 percent) repeatable (42)
where ordered_on >= '{{ window.start }}' and ordered_on < '{{ window.end }}'
