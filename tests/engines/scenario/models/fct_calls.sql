select * from {{ source('erp', 'calls') }}
