//! `inspect`: facts from the warehouse and from dbt's catalog.

use serde_json::{Value as Json, json};

use crate::support::Scratch;
#[cfg(unix)]
use crate::support::{Run, repository};

pub const FACTS: &str = ".thimble/facts.yml";
const SOURCES: &str = "
sources:
  - name: erp
    tables: [{name: orders}, {name: regions}, {name: recent}]
";
const MODEL: &str = "select * from {{ source('erp', 'orders') }} as orders
join {{ source('erp', 'regions') }} as regions on orders.region_id = regions.id";

fn shop() -> Scratch {
    let project = Scratch::new(&[
        ("models/sources.yml", SOURCES),
        ("models/orders.sql", MODEL),
    ]);
    project.sql(
        "create schema erp;
         create table erp.orders as select range as id, range % 5 as region_id, date '2024-01-01' as day from range(54321);
         create table erp.regions as select range as id from range(5);
         create view erp.recent as from erp.orders",
    );
    project
}

pub fn facts(project: &Scratch) -> Json {
    dbt_thimble::support::yaml::parse(FACTS.as_ref(), &project.read(FACTS)).unwrap()["tables"]
        .to_json()
}

fn role(project: &Scratch, id: &str) -> Json {
    let plan = project.thimble(&["plan", "--format", "json"]).ok().json();
    plan["tables"]
        .as_array()
        .unwrap()
        .iter()
        .find(|table| table["id"] == id)
        .unwrap()["role"]
        .clone()
}

#[test]
#[ignore = "needs an engine"]
fn recorded_sizes_leave_a_small_table_whole() {
    let project = shop();
    project.thimble(&["init"]).ok();
    assert_eq!(role(&project, "erp.regions"), "follows");

    project
        .thimble(&["inspect"])
        .ok()
        .says("Inspecting erp.regions (3 of 3)")
        .says("dbt-thimble sync");
    let columns = json!({"id": "BIGINT", "region_id": "BIGINT", "day": "DATE"});
    assert_eq!(
        facts(&project)["erp.orders"],
        json!({"kind": "table", "rows": 54_000, "columns": columns})
    );
    assert_eq!(
        facts(&project)["erp.recent"],
        json!({"kind": "view", "columns": columns})
    );
    assert_eq!(role(&project, "erp.regions"), "whole");
    project.thimble(&["check"]).fails(1);
    project.thimble(&["sync"]).ok();

    project.sql("insert into erp.orders from erp.orders limit 100");
    project.thimble(&["inspect"]).ok().says("is up to date");
}

#[test]
#[ignore = "needs an engine"]
fn init_can_inspect_first() {
    let project = shop();
    project
        .thimble(&["init", "--keys"])
        .fails(2)
        .says("--inspect");
    project
        .thimble(&["init", "--target", "dev"])
        .fails(2)
        .says("--inspect");
    let earlier = "version: 1\ntables:\n  erp.regions: {rows: 900000}\n";
    project.write(FACTS, earlier);
    project
        .thimble(&["init", "--inspect", "--dry-run"])
        .ok()
        .says("+    rows: 54000")
        .says("sample_erp__orders")
        .never_says("sample_erp__regions");
    assert!(!project.exists("thimble.yml") && project.read(FACTS) == earlier);

    project.thimble(&["init", "--inspect", "--keys"]).ok();
    assert_eq!(facts(&project)["erp.regions"]["keys"][0]["unique"], true);
    assert_eq!(role(&project, "erp.regions"), "whole");
    project.thimble(&["check"]).ok();
}

#[test]
#[ignore = "needs an engine"]
fn the_users_artifacts_are_left_alone() {
    let project = shop();
    project.dbt(&["run"]).ok();
    let artifacts = || {
        [
            "target/run_results.json",
            "target/manifest.json",
            "logs/dbt.log",
        ]
        .map(|path| project.read(path))
    };
    let before = artifacts();
    project.thimble(&["inspect"]).ok();
    assert!(artifacts() == before);
}

#[test]
#[cfg(unix)]
#[ignore = "needs an engine"]
fn it_runs_from_anywhere_with_the_given_dbt_profile_and_target() {
    let project = shop();
    project.write(
        "../elsewhere/profiles.yml",
        project
            .read("profiles.yml")
            .replace("    prod:", "    live:"),
    );
    project.remove("profiles.yml");
    std::os::unix::fs::symlink(
        repository("tests/engines/bin/dbt"),
        project.home.join("my-dbt"),
    )
    .unwrap();
    let inspect = |target| {
        let mut command = project.command_with_dbt(env!("CARGO_BIN_EXE_dbt-thimble"));
        command
            .current_dir(&project.home)
            .env("THIMBLE_DBT", "./my-dbt");
        command
            .args([
                "inspect",
                "--project-dir",
                "../project",
                "--profiles-dir",
                "../elsewhere",
                "--target",
                target,
            ])
            .run()
    };
    inspect("prod")
        .fails(2)
        .says("does not have a target named 'prod'");
    inspect("live").ok().says("Recorded 3 tables");
}

#[test]
#[ignore = "needs an engine"]
fn a_selection_keeps_the_other_facts_and_a_missing_table_is_named() {
    let project = shop();
    project
        .thimble(&["inspect", "--select", "erp.re*"])
        .ok()
        .says("Recorded 2 tables");
    project.sql("drop view erp.recent");
    project.replace("models/sources.yml", "{name: regions}, ", "");
    project.remove("models/orders.sql");
    project
        .thimble(&["inspect", "--select", "erp.orders", "erp.recent"])
        .ok()
        .says("did not find 1 table")
        .says("erp.recent");
    assert_eq!(
        facts(&project)
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["erp.orders", "erp.recent"]
    );
    project
        .thimble(&["inspect", "--select", "erp.order"])
        .fails(2)
        .says("did you mean `erp.orders`?");
}

#[test]
#[ignore = "needs an engine"]
fn names_stay_text() {
    let sources = r#"
sources:
  - name: "it's"
    schema: "o'clock; --"
    tables: [{name: "a \"b\" %} c", identifier: "Odd 'Name'"}]
"#;
    let project = Scratch::new(&[("models/sources.yml", sources)]);
    project.sql(r#"create schema "o'clock; --"; create table "o'clock; --"."Odd 'Name'" as select 1 as "{{ 7 }}: no""#);
    project.thimble(&["inspect"]).ok();
    assert_eq!(
        facts(&project)["it's.a \"b\" %} c"]["columns"],
        json!({"{{ 7 }}: no": "INTEGER"})
    );
}

#[test]
#[ignore = "needs an engine"]
fn more_tables_than_fit_one_run_of_dbt() {
    let name = |n| format!("{}_{n}", "long".repeat(250));
    let tables: String = (0..150)
        .map(|n| format!("      - {{name: {}, identifier: orders}}\n", name(n)))
        .collect();
    let project = shop();
    project.write(
        "models/more.yml",
        format!("sources:\n  - name: many\n    schema: erp\n    tables:\n{tables}"),
    );
    project
        .thimble(&["inspect"])
        .ok()
        .says("Recorded 153 tables");
    assert_eq!(
        facts(&project)[format!("many.{}", name(149))]["rows"],
        54_000
    );
}

#[test]
#[ignore = "needs an engine"]
fn failures_name_their_cause_and_write_nothing() {
    let project = Scratch::new(&[("models/sources.yml", SOURCES)]);
    project
        .thimble(&["inspect", "--dbt", "no-such-dbt"])
        .fails(2)
        .says("cannot run `no-such-dbt`")
        .says("THIMBLE_DBT");
    project
        .thimble(&["inspect", "--dbt", "true"])
        .fails(2)
        .says("dbt printed nothing");
    project
        .thimble(&["inspect"])
        .fails(2)
        .says("found no source table in the warehouse");
    project
        .thimble(&["inspect", "--catalog"])
        .fails(2)
        .says("catalog.json");
    project.write("target/catalog.json", "{\"sources\": [");
    project
        .thimble(&["inspect", "--catalog"])
        .fails(2)
        .says("dbt docs generate");
    project.write("models/broken.sql", "select * from {{ ref('nowhere') }}");
    project
        .thimble(&["inspect"])
        .fails(2)
        .says("dbt said")
        .says("depends on a node named 'nowhere'");
    assert!(!project.exists(".thimble"));
}

#[test]
#[ignore = "needs an engine"]
fn init_uses_the_catalog_that_dbt_wrote() {
    let project = shop();
    project.dbt(&["docs", "generate"]).ok();
    project.thimble(&["init"]).ok();
    assert_eq!(facts(&project)["erp.recent"]["kind"], "view");
    assert_eq!(facts(&project)["erp.orders"]["columns"]["day"], "DATE");
    project.thimble(&["check"]).ok();
}

#[test]
#[ignore = "needs an engine"]
fn each_adapters_statistics_are_read_without_dbt() {
    let table = |kind: &str, stats: &[(&str, Json, bool)]| {
        let stats: Json = stats
            .iter()
            .map(|(id, value, include)| (*id, json!({"value": value, "include": include})))
            .collect();
        let columns = json!({
            "at": {"type": "DATE", "index": 3}, "who": {"type": "STRUCT<id INT64>", "index": 1}, "who.id": {"type": "INT64", "index": 2},
        });
        json!({"metadata": {"type": kind}, "columns": columns, "stats": stats})
    };
    let bigquery = [
        ("num_rows", json!(9999.0), true),
        ("num_bytes", json!(1234567), true),
        ("partitioning_type", json!("at"), true),
    ];
    let catalog = json!({"sources": {
        "source.shop.erp.orders": table("table", &bigquery),
        "source.shop.erp.regions": table("BASE TABLE", &[("row_count", json!("25"), true), ("bytes", json!(512), true)]),
        "source.shop.erp.recent": table("EXTERNAL TABLE", &[("rows", json!(7), false), ("size", json!(5e6), true)]),
    }});
    let earlier = "version: 1\ntables:\n  erp.orders: {partition: {column: at, required: true}, protected: [who]}\n";
    let project = Scratch::new(&[
        ("models/sources.yml", SOURCES),
        ("made.json", &catalog.to_string()),
        (FACTS, earlier),
    ]);
    project
        .thimble(&["inspect", "--catalog", "made.json", "--dbt", "no-such-dbt"])
        .ok();

    let columns = json!({"who": "STRUCT<id INT64>", "at": "DATE"});
    let partition = json!({"column": "at", "required": true});
    let expected = json!({
        "erp.orders": {"kind": "table", "rows": 9900, "bytes": 1_200_000, "partition": partition, "protected": ["who"], "columns": columns},
        "erp.recent": {"kind": "external", "bytes": 5_000_000, "columns": columns},
        "erp.regions": {"kind": "table", "rows": 25, "bytes": 510, "columns": columns},
    });
    assert_eq!(facts(&project).to_string(), expected.to_string());
}

#[test]
#[ignore = "needs an engine"]
fn one_sync_resolves_a_merge_conflict_in_the_facts() {
    let project = shop();
    project.thimble(&["init"]).ok();
    let conflict = "<<<<<<< ours\n  erp.orders:\n    rows: 54000\n=======\n  erp.regions:\n    rows: 5\n>>>>>>> theirs\n";
    project.write(
        FACTS,
        format!("version: 1\ntables:\n{conflict}    kind: table\n"),
    );
    project.thimble(&["sync"]).ok();
    let expected = json!({"erp.orders": {"kind": "table", "rows": 54_000}, "erp.regions": {"kind": "table", "rows": 5}});
    assert_eq!(facts(&project), expected);
}
