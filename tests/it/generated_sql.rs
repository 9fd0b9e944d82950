//! Snapshots of what `init` generates for one small project, a file for each warehouse.

use regex::Regex;

use crate::support::{Scratch, repository};

/// A root, its child, its parent, a child with a protected column, and a parent that refers to itself.
const SOURCES: &str = "
sources:
  - name: erp
    tables:
      - name: orders
      - name: lines
      - name: customers
      - name: staff
      - name: members
      - name: loans
        config: {event_time: lent_on}
      - name: cards
        columns:
          - name: card_number
            config: {meta: {contains_pii: true}}
";

const SALES: &str = "select orders.id
from {{ source('erp', 'orders') }} as orders
join {{ source('erp', 'lines') }} as lines on lines.order_id = orders.id
join {{ source('erp', 'cards') }} as cards on cards.order_id = orders.id
join {{ source('erp', 'customers') }} as customers on orders.customer_id = customers.id
join {{ source('erp', 'staff') }} as staff on orders.staff_id = staff.id
join {{ source('erp', 'staff') }} as managers on staff.manager_id = managers.id
";

/// No setting reaches these two, so they are drawn by their entity.
const LOANS: &str = "select loans.id
from {{ source('erp', 'loans') }} as loans
join {{ source('erp', 'members') }} as members on loans.member_id = members.id
";

const CONFIG: &str = "
tables:
  erp.orders: {role: root, date: ordered_on}
";

#[test]
fn each_warehouse_matches_its_snapshot() {
    let files = repository("scaffolds/warehouses").read_dir_utf8().unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().into_path()).collect();
    paths.retain(|path| path.extension() == Some("yml"));
    assert!(!paths.is_empty());
    for path in paths {
        let warehouse = path.file_stem().unwrap();
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(warehouse, generated_sql(warehouse));
        });
    }
}

/// The sample models and their tests, each under its path.
fn generated_sql(adapter: &str) -> String {
    let profiles = format!(
        "shop:
  target: dev
  outputs:
    dev: {{type: {adapter}, database: db, schema: dev}}
    prod: {{type: {adapter}, database: db, schema: analytics}}
"
    );
    let project = Scratch::new(&[
        ("profiles.yml", &profiles),
        ("thimble.yml", CONFIG),
        ("models/sources.yml", SOURCES),
        ("models/sales.sql", SALES),
        ("models/loans.sql", LOANS),
    ]);
    let before = project.tree();
    project.thimble(&["init"]).ok();

    let mut text = String::new();
    for path in project.tree().keys() {
        if path.ends_with(".sql") && !before.contains_key(path) && path != "macros/thimble.sql" {
            text += &format!("==> {path} <==\n{}\n", project.read(path));
        }
    }
    let digest = Regex::new(r"(dbt-thimble seal:\s*)[0-9a-f]{12}").unwrap();
    digest.replace_all(&text, "${1}[digest]").into_owned()
}
