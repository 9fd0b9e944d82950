//! What `plan` says that samples keep and cost.

use serde_json::{Value as Json, json};

use crate::shop::{shop, stocked_shop};
use crate::support::{Run, Scratch};

const GB: u64 = 1_000_000_000;

/// The shop on BigQuery, with 100 GB of orders in ten columns, and 50 GB of lines.
fn billed(partition: &str, config: &str) -> Scratch {
    let columns = "{id: INT64, customer_id: INT64, ordered_on: DATE, loaded_on: DATE, a: INT64, b: INT64, c: INT64, d: INT64, e: INT64, f: INT64}";
    let facts = format!(
        "version: 1\ntables:
  erp.customers: {{kind: table, rows: 1000000, bytes: {GB}}}
  erp.orders: {{kind: table, rows: 90000000, bytes: {}, columns: {columns}, {partition}}}
  erp.lines: {{kind: table, rows: 180000000, bytes: {}}}\n",
        100 * GB,
        50 * GB
    );
    shop(&[
        (".thimble/facts.yml", &facts),
        ("thimble.yml", &format!("adapter: bigquery\n{config}")),
    ])
}

#[track_caller]
fn assert_near(value: &Json, expected: f64, tolerance: f64) {
    let ratio = value.as_f64().unwrap() / expected;
    assert!(
        (ratio - 1.0).abs() <= tolerance,
        "{value} is not near {expected}"
    );
}

#[test]
fn a_range_prunes_only_on_the_partition_column() {
    let pruned = billed("partition: {column: ordered_on, days: 900}", "").planned("erp.orders");
    assert_eq!(pruned["scans_whole_table"], false);
    assert_near(&pruned["bytes_scanned"], 10e9, 0.01);

    for partition in ["partition: {column: loaded_on, days: 900}", ""] {
        let project = billed(partition, "tables: {erp.orders: {date: ordered_on}}");
        let orders = project.planned("erp.orders");
        assert_eq!(orders["range"], "the last 90 days");
        assert_eq!(
            (&orders["scans_whole_table"], &orders["at_most"]),
            (&json!(true), &json!(true))
        );
        // The probe for the newest day reads one column more.
        assert_near(&orders["bytes_scanned"], 110e9, 0.01);
    }
}

#[test]
fn the_plan_gives_a_rebuild_a_saving_and_the_runs_to_break_even() {
    let project = billed("partition: {column: ordered_on, days: 900}", "");
    let cost = &project.plan()["cost"];
    assert_near(&cost["rebuild_bytes"], 61e9, 0.01);
    assert_near(&cost["saved_bytes"], 0.95e9 + 0.995 * 150e9, 0.001);
    assert_eq!(cost["runs_to_break_even"], 1);
    project
        .thimble(&["plan"])
        .ok()
        .says("A rebuild of the samples scans ~56.9 GiB")
        .never_says("refuse");

    let wide = billed("", "percent: 80\nwindow: all\n");
    assert_eq!(wide.plan()["cost"]["runs_to_break_even"], 5);
    wide.thimble(&["plan"])
        .ok()
        .says("Samples that may keep most");
    assert_eq!(shop(&[]).plan()["cost"], Json::Null);
}

#[test]
fn a_build_over_the_byte_cap_is_named_where_a_cap_refuses_it() {
    let project = billed("partition: {column: ordered_on, days: 900}", "");
    project.replace(
        ".thimble/facts.yml",
        &format!("bytes: {}", 50 * GB),
        &format!("bytes: {}", 500 * GB),
    );
    project
        .thimble(&["plan"])
        .ok()
        .says("would refuse the build of erp.lines.");
    project.write("thimble.yml", "adapter: snowflake\n");
    assert_eq!(project.planned("erp.lines")["over_byte_cap"], false);
}

#[test]
fn a_sample_that_keeps_most_is_named_with_what_holds_it() {
    // Each customer has 90 orders, so a tenth of the orders refers to nearly all customers.
    let project = billed("", "by: rows\npercent: 10\nwindow: all\n");
    let customers = project.planned("erp.customers");
    assert_eq!(
        (&customers["keeps_most"], &customers["held_by"]),
        (&json!(true), &json!(["erp.orders"]))
    );
    project
        .thimble(&["plan"])
        .ok()
        .says("erp.customers  held by erp.orders; dev reads up to")
        .says("each build scans ~953.7 MiB");
    assert_eq!(billed("", "").planned("erp.customers")["keeps_most"], false);
}

#[test]
#[ignore = "needs an engine"]
fn estimated_rows_are_near_those_of_the_built_samples() {
    for config in ["percent: 20\n", "by: rows\npercent: 20\n"] {
        // The model has the dates counted, which tells how much of the table the range keeps.
        let daily =
            "select ordered_on, count(*) as n from {{ ref('stg_orders') }} group by ordered_on";
        let project = stocked_shop(&[("thimble.yml", config), ("models/daily.sql", daily)]);
        let mut init = project.command_with_dbt(env!("CARGO_BIN_EXE_dbt-thimble"));
        init.args(["init", "--inspect", "--keys"]).run().ok();
        project.build_samples();
        for table in ["customers", "orders", "lines"] {
            let built = project.count(&format!("sample_raw.sample_erp__{table}"));
            let planned = project.planned(&format!("erp.{table}"));
            assert_near(&planned["rows_kept"], built as f64, 0.15);
        }
    }
}
