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

    assert_eq!(project.entity_keys(), ["shop.customers(id)"]);
    let orders = project.count("dev.stg_orders");
    assert!((600..900).contains(&orders), "{orders} of 120,000 orders");
    assert_eq!(
        project.count("dev.stg_orders where customer_id is not null"),
        project.count(
            "raw_shop.orders where ordered_at >= '2025-10-03' and customer_id in (select customer_id from dev.stg_customers)"
        )
    );

    let compiled =
        "target/compiled/fernhill/models/samples/glasshouse/sample_glasshouse__readings.sql";
    assert!(project.read(compiled).contains("tablesample"));
    let readings = project.count("dev.stg_readings");
    assert!(
        (1_000..1_500).contains(&readings),
        "{readings} of 200,000 readings"
    );
    assert_eq!(project.count("dev.daily_climate"), 90);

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
        .says("Verified: 9 samples, 7 joins");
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
            .read("models/samples/glasshouse/sample_glasshouse__readings.sql")
            .contains("tablesample system (5 percent)")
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
    let manifest = project.manifest();
    let config =
        |sample: &str| &manifest["nodes"][format!("model.fernhill.sample_{sample}")]["config"];
    for (sample, column) in [
        ("shop__orders", "ordered_at"),
        ("glasshouse__readings", "measured_at"),
    ] {
        let partition = &config(sample)["partition_by"];
        assert_eq!(
            [&partition["field"], &partition["data_type"]],
            [column, "timestamp"]
        );
    }
    assert_eq!(
        config("shop__orders")["cluster_by"],
        json!(["id", "customer_id"])
    );
}
