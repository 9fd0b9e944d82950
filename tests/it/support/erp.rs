//! A source of three tables, and a model that joins them: a child, its parent, and the parent of that.

pub const SOURCES: &str = "
sources:
  - name: erp
    tables: [{name: orders}, {name: lines}, {name: customers}]
";
pub const SALES: &str = "select orders.id from {{ source('erp', 'lines') }} as lines
join {{ source('erp', 'orders') }} as orders on lines.order_id = orders.id
join {{ source('erp', 'customers') }} as customers on orders.customer_id = customers.id";
