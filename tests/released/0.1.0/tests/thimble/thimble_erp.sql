-- noqa: disable=all
-- fmt: off
-- Generated from thimble.yml by `dbt-thimble sync`. dbt-thimble seal: 107dd872f403
--
-- Fails when a sample of erp is empty, or has rows whose parent exists but was not sampled.

{{ config(enabled=(target.name == 'sample'), tags=['thimble']) }}

select 'sample_erp__customers is empty' as problem, row_count
from (select count(*) as row_count from {{ ref('sample_erp__customers') }}) as counted
where row_count = 0
  and (select count(*) from (select 1 as one from {{ source('erp', 'customers') }} limit 1000) as some_rows) = 1000
  and (select count(*) from {{ ref('sample_erp__orders') }}) > 0

union all

select 'sample_erp__lines is empty' as problem, row_count
from (select count(*) as row_count from {{ ref('sample_erp__lines') }}) as counted
where row_count = 0
  and (select count(*) from (select 1 as one from {{ source('erp', 'lines') }} limit 1000) as some_rows) = 1000
  and (select count(*) from {{ ref('sample_erp__orders') }}) > 0

union all

select 'sample_erp__lines misses parents in sample_erp__orders' as problem, row_count
from (
    select count(*) as row_count
    from {{ ref('sample_erp__lines') }}
    where not exists (
        select 1 from (select id as thimble_kept from {{ ref('sample_erp__orders') }}) as kept
        where thimble_kept = order_id
    ) and exists (
        select 1 from (select id as thimble_real from {{ source('erp', 'orders') }}) as whole
        where thimble_real = order_id
    )
) as orphans
where row_count > 0

union all

select 'sample_erp__orders is empty' as problem, row_count
from (select count(*) as row_count from {{ ref('sample_erp__orders') }}) as counted
where row_count = 0
  and (select count(*) from (select 1 as one from {{ source('erp', 'orders') }} limit 1) as some_rows) = 1

union all

select 'sample_erp__orders misses parents in sample_erp__customers' as problem, row_count
from (
    select count(*) as row_count
    from {{ ref('sample_erp__orders') }}
    where not exists (
        select 1 from (select id as thimble_kept from {{ ref('sample_erp__customers') }}) as kept
        where thimble_kept = customer_id
    ) and exists (
        select 1 from (select id as thimble_real from {{ source('erp', 'customers') }}) as whole
        where thimble_real = customer_id
    )
) as orphans
where row_count > 0
