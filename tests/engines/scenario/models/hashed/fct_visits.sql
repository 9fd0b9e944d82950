select visits.id, customers.segment, managers.id as manager_id
from {{ source('erp', 'visits') }} as visits
left join {{ source('erp', 'customers') }} as customers on visits.customer_id = customers.id
left join {{ source('erp', 'agents') }} as agents on visits.agent_id = agents.id
left join {{ source('erp', 'agents') }} as managers on agents.manager_id = managers.id
