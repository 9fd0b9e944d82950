//! What the default plan costs on a warehouse that bills the bytes that it scans.

use serde_json::{Value as Json, json};

use super::with_sources;
use crate::support::{Scratch, Server};
use crate::warehouses::assert_accepted;

/// Each is partitioned by `day`. Orders may lack a customer, and the tickets look up orders of any age.
const EVENTS: [&str; 4] = ["orders", "lines", "visits", "tickets"];

const MODELS: [&str; 4] = [
    "select o.id from @orders as o left join @customers as c on o.customer_id = c.id",
    "select l.id from @lines as l join @orders as o on l.order_id = o.id",
    "select v.id from @visits as v left join @customers as c on v.customer_id = c.id",
    "select t.id from @tickets as t join @customers as c on t.customer_id = c.id
     left join @orders as o on t.order_id = o.id",
];

fn columns() -> Json {
    json!({"id": "INT64", "customer_id": "INT64", "order_id": "INT64", "day": "DATE"})
}

fn project(config: &str) -> Scratch {
    let mut tables = vec![json!({"name": "customers"})];
    let mut facts = json!({"erp.customers": {"kind": "table", "rows": 5_000_000}});
    for table in EVENTS {
        tables.push(json!({ "name": table }));
        facts[format!("erp.{table}")] = json!({
            "kind": "table", "rows": 90_000_000, "partition": {"column": "day", "days": 900}, "columns": columns(),
        });
    }
    let sources = json!({"sources": [{"name": "erp", "tables": tables}]});
    let project = Scratch::new(&[
        ("thimble.yml", &format!("adapter: bigquery\n{config}")),
        ("models/sources.yml", &sources.to_string()),
        (
            ".thimble/facts.yml",
            &json!({"version": 1, "tables": facts}).to_string(),
        ),
    ]);
    for (number, sql) in MODELS.iter().enumerate() {
        project.write(&format!("models/m{number}.sql"), with_sources("erp", sql));
    }
    project
}

/// The names of the sample models, drafts too.
fn samples(project: &Scratch) -> Vec<String> {
    let name = |path: &String| {
        let file = path.strip_prefix("models/samples/erp/")?;
        Some(file.strip_suffix(".sql")?.to_owned())
    };
    project.tree().keys().filter_map(name).collect()
}

/// The terms of the outermost `where` start a line, and those within an `or` are indented.
fn is_bounded(sql: &str) -> bool {
    sql.lines()
        .any(|line| line.starts_with("where (day >= '") || line.starts_with("and (day >= '"))
}

#[test]
fn each_model_reads_its_table_once_and_events_within_a_bound() {
    let project = project("");
    project.thimble(&["init"]).ok();
    assert_eq!(project.plan()["entities"][0]["key"], "erp.customers(id)");
    let samples = samples(&project);
    assert!(samples.len() > EVENTS.len(), "{samples:?}");
    for name in samples {
        let sql = project.read(&format!("models/samples/erp/{name}.sql"));
        let (_, query) = sql.split_once("\n) }}").unwrap();
        assert_eq!(query.matches("{{ source(").count(), 1, "{sql}");
        assert_eq!(is_bounded(query), !name.contains("customers"), "{sql}");
        // Its fair share would count every day's rows.
        assert!(!query.contains("children="), "{sql}");
    }
}

#[test]
#[ignore = "needs an engine"]
fn zetasql_accepts_the_bounded_queries() {
    let server = Server::bigquery();
    let project = server.connect(project("window: 2024-02-01..2024-03-01\n"));
    project.thimble(&["init"]).ok();
    project.dbt(&["compile", "--target", "sample"]).ok();

    let mut tables = json!({"customers": columns()});
    for table in EVENTS {
        tables[table] = columns();
    }
    let mut statements = Vec::new();
    for name in samples(&project) {
        let sql = project.read(&format!(
            "target/compiled/shop/models/samples/erp/{name}.sql"
        ));
        assert_eq!(is_bounded(&sql), !name.contains("customers"), "{sql}");
        tables[name] = columns();
        statements.push(sql);
    }
    assert!(statements.len() > EVENTS.len());
    let input = json!({ "tables": tables, "statements": statements });
    assert_accepted(&project, "zetasql", "zetasql_check.py", &input);
}
