select
    l_orderkey as order_id,
    l_linenumber as line_number,
    l_partkey as part_id,
    l_suppkey as supplier_id,
    l_quantity as quantity,
    l_extendedprice as list_amount,
    l_discount as discount_rate,
    l_tax as tax_rate,
    l_returnflag = 'R' as is_returned,
    l_shipdate as shipped_on,
    l_commitdate as promised_on,
    l_receiptdate as received_on,
    l_shipmode as ship_mode
from {{ source('erp', 'lineitem') }}
