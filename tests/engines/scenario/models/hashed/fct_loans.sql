select loans.id, loans.member_id, loans.lent_on, members.id as found_id
from {{ source('erp', 'loans') }} as loans
left join {{ source('erp', 'members') }} as members on loans.member_id = members.id
