select earlier.id as earlier_id, later.id as later_id
from {{ source('erp', 'handovers') }} as handovers
left join {{ source('erp', 'visits') }} as earlier on handovers.visit_id = earlier.id
left join {{ source('erp', 'visits') }} as later on handovers.next_visit_id = later.id
