//! The main job on `example-project`, through real dbt.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::Scratch;

#[test]
#[ignore = "needs an engine"]
fn dev_builds_on_small_samples_with_no_orphans() {
    let project = Scratch::example();
    project.dbt(&["run-operation", "load_raw_data"]).ok();
    project.thimble(&["init"]).ok();
    project
        .dbt(&["run", "--target", "sample", "--warn-error"])
        .ok()
        .never_says("fct_");
    project
        .dbt(&["build", "--warn-error"])
        .ok()
        .says("cancelled_orders_are_flagged");

    let orders = project.count("dev.stg_orders");
    assert!(
        (1_000..2_000).contains(&orders),
        "{orders} of 120,000 orders"
    );
    let lines_of_paid_orders =
        "raw_shop.order_lines where order_id in (select order_id from dev.fct_orders)";
    assert_eq!(
        project.count("dev.fct_order_lines"),
        project.count(lines_of_paid_orders)
    );
    for (child, parent, key) in [
        ("order_lines", "orders", "order_id"),
        ("parcels", "orders", "order_id"),
        ("orders", "customers", "customer_id"),
        ("visits", "customers", "customer_id"),
        ("customers", "regions", "region_code"),
        ("order_lines", "items", "plant_id, pot_litres"),
        ("items", "plants", "plant_id"),
    ] {
        let rows = format!("(select {key} from dev.stg_{child} where columns(*) is not null)");
        let join = |kind| {
            project.count(&format!(
                "{rows} {kind} join dev.stg_{parent} using ({key})"
            ))
        };
        assert!(join("semi") > 0 && join("anti") == 0, "{child} -> {parent}");
    }
    project
        .thimble(&["verify"])
        .ok()
        .says("Verified: 8 samples, 7 joins");
}

#[test]
#[ignore = "needs an engine"]
fn production_compiles_the_same_bytes_before_and_after() {
    let project = Scratch::example();
    project
        .dbt(&["run-operation", "load_raw_data", "--vars", "{scale: 0.01}"])
        .ok();
    project
        .dbt(&["build", "--target", "prod", "--warn-error"])
        .ok();
    let compile = || -> BTreeMap<String, String> {
        project
            .dbt(&["compile", "--target", "prod", "--warn-error"])
            .ok();
        let nodes = project.json("target/manifest.json")["nodes"]
            .as_object()
            .unwrap()
            .clone();
        let code = nodes
            .into_iter()
            .map(|(id, node)| (id, node["compiled_code"].as_str().unwrap().to_owned()));
        code.filter(|(_, sql)| !sql.trim().is_empty()).collect()
    };
    let before = compile();
    project.thimble(&["init"]).ok();
    assert!(
        project
            .read("models/staging/shop/stg_orders.sql")
            .contains("source_or_sample")
    );
    assert!(
        before.len() > 20 && before["model.fernhill.fct_visits"].contains("max(loaded.started_at)")
    );
    assert_eq!(compile(), before);
}

#[test]
#[ignore = "needs an engine"]
fn its_bigquery_profile_gives_partitioned_samples() {
    let mut project = Scratch::example();
    project.adapter = "bigquery";
    project
        .thimble(&["init", "--profiles-dir", "bigquery"])
        .ok();
    assert!(
        project
            .read("models/samples/shop/sample_shop__orders.sql")
            .contains("tablesample system (10 percent)")
    );
    project
        .dbt(&[
            "parse",
            "--profiles-dir",
            "bigquery",
            "--target",
            "sample",
            "--warn-error",
        ])
        .ok();
    let config = &project.json("target/manifest.json")["nodes"]["model.fernhill.sample_shop__orders"]
        ["config"];
    assert_eq!(
        [
            &config["partition_by"]["field"],
            &config["partition_by"]["data_type"]
        ],
        ["ordered_at", "timestamp"]
    );
    assert_eq!(config["cluster_by"], json!(["id", "customer_id"]));
}
