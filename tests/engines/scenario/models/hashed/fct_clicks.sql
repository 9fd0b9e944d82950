select clicks.id, clicks.reader_id, searches.id as search_id
from {{ source('erp', 'clicks') }} as clicks
left join {{ source('erp', 'searches') }} as searches
    on clicks.reader_id = cast(searches.reader_id as {{ 'int64' if target.type == 'bigquery' else 'int' }})
