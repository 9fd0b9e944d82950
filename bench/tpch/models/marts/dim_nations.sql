select nations.nation_id, nations.nation, regions.region
from {{ ref('stg_nations') }} as nations
join {{ ref('stg_regions') }} as regions using (region_id)
