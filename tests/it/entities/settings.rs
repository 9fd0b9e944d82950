//! `by`, the settings that would break an entity's joins, and the shape of the generated files.

use serde_json::{Value as Json, json};

use super::with_sources;
use crate::shop::shop;
use crate::support::{Outcome, Scratch};

fn entities(project: &Scratch) -> Json {
    let plan = project.plan();
    let entities = plan["entities"].as_array().unwrap().iter();
    entities
        .map(|entity| json!([entity["key"], entity["percent"], entity["is_set"]]))
        .collect()
}

#[test]
fn by_overrules_the_inferred_entity() {
    assert_eq!(
        entities(&shop(&[])),
        json!([["erp.customers(id)", 5.0, false]])
    );

    let by_order = shop(&[("thimble.yml", "by: [erp.orders(id)]\npercent: 2\n")]);
    assert_eq!(entities(&by_order), json!([["erp.orders(id)", 2.0, true]]));
    assert_eq!(by_order.planned("erp.customers")["role"], "follows");

    let by_rows = shop(&[("thimble.yml", "by: rows\n")]);
    assert_eq!(entities(&by_rows), json!([]));
    by_rows.thimble(&["init"]).ok();
    assert_eq!(by_rows.planned("erp.orders")["percent"], 10.0);
    let orders = by_rows.read("models/samples/erp/sample_erp__orders.sql");
    assert!(orders.contains("tablesample"), "{orders}");
}

#[test]
fn init_records_by() {
    for (by, expected) in [
        ("erp.orders(id)", json!([["erp.orders(id)", 5.0, true]])),
        ("rows", json!([])),
    ] {
        let project = shop(&[]);
        project.thimble(&["init", "--by", by]).ok();
        assert_eq!(entities(&project), expected);
        project.thimble(&["check"]).ok();
    }
}

#[test]
fn a_bad_by_is_an_error_and_changes_nothing() {
    for (by, message) in [
        (&["erp.custmers(id)"][..], "did you mean `erp.customers`"),
        (&["erp.customers"], "shop.customers(id)"),
        (&["erp.customers()"], "shop.customers(id)"),
        (&["rows", "erp.customers(id)"], "by: rows"),
    ] {
        let project = shop(&[]);
        let before = project.tree();
        let flags = by.iter().flat_map(|key| ["--by", key]);
        let arguments: Vec<_> = ["init"].into_iter().chain(flags).collect();
        project.thimble(&arguments).fails(2).says(message);
        assert_eq!(project.tree(), before);

        project.write("thimble.yml", format!("percent: 5\nby: {}\n", json!(by)));
        project
            .thimble(&["plan"])
            .fails(2)
            .says(message)
            .says("thimble.yml:2");
    }
}

/// Runs `sync` on the shop with visits, which is drawn by customer, and with these entries under `tables`.
fn sync_with(tables: &str) -> Outcome {
    let sources =
        "sources:\n  - name: web\n    tables: [{name: visits, config: {event_time: visited_on}}]\n";
    let visitors = "select * from {{ source('web', 'visits') }} as v join {{ ref('stg_customers') }} as c on v.customer_id = c.id";
    let config = format!("by: [erp.customers(id)]\ntables: {{{tables}}}\n");
    shop(&[
        ("models/web.yml", sources),
        ("models/visitors.sql", visitors),
        ("thimble.yml", &config),
    ])
    .thimble(&["sync"])
}

#[test]
fn tables_of_one_entity_need_one_share_one_key_and_one_range() {
    sync_with("").ok().never_says("warning");
    for (tables, code, table) in [
        (
            "web.visits: {percent: 20}",
            "independent-samples",
            "web.visits",
        ),
        (
            "web.visits: {method: hash, key: session_id}",
            "independent-samples",
            "web.visits",
        ),
        (
            "web.visits: {window: 7 days}, erp.orders: {window: 30 days}",
            "misaligned-ranges",
            "web.visits: 7 days",
        ),
    ] {
        sync_with(tables)
            .fails(1)
            .says(code)
            .says(table)
            .says("thimble.yml:2");
    }
}

/// Forty event tables with long names refer to the same customers, and twice to the same products.
#[test]
fn no_generated_line_is_long_on_a_wide_graph() {
    let project = Scratch::new(&[]);
    let mut sources =
        "sources:\n  - name: retail\n    tables:\n      - name: customers\n      - name: products\n".to_owned();
    for number in 0..40 {
        let table = format!("regional_outlet_{number}_sales");
        sources += &format!("      - {{name: {table}, config: {{event_time: sold_at}}}}\n");
        let sql = format!(
            "select s.id from @{table} as s
             join @customers as c on s.customer_id = c.id
             join @products as p on s.product_id = p.id
             join @products as r on s.replaced_product_id = r.id"
        );
        project.write(
            &format!("models/m{number}.sql"),
            with_sources("retail", &sql),
        );
    }
    project.write("models/sources.yml", sources);
    let before = project.tree();
    project.thimble(&["init"]).ok();

    let mut generated = project.tree();
    // JSON cannot break a string, and the state is not for reading.
    generated.retain(|path, _| !before.contains_key(path) && path != ".thimble/state.json");
    assert!(generated.len() > 42, "{:#?}", generated.keys());
    let mut long = Vec::new();
    for path in generated.keys() {
        let text = project.read(path);
        let lines = text.lines().filter(|line| line.chars().count() > 200);
        long.extend(lines.map(|line| format!("{path}: {line}")));
    }
    assert!(long.is_empty(), "{}", long.join("\n"));
}
