//! The arithmetic, on artifacts small enough to add up by eye.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Artifacts, TIB, column};
use crate::support::Scratch;

const JSON: [&str; 2] = ["--format", "json"];
const COMPARE: [&str; 5] = ["report", "--full", "full", "--sampled", "sampled"];

fn shop() -> Artifacts {
    let owned =
        |owner: Value, tags: &[&str]| json!({"tags": tags, "config": {"meta": {"owner": owner}}});
    let mut run = Artifacts::new();
    run.node("source.shop.erp.orders", &[], json!({"source_name": "erp"}))
        .node("source.shop.web.visits", &[], json!({"source_name": "web"}))
        .node("source.shop.web.unread", &[], json!({"source_name": "web"}))
        .node(
            "model.shop.staged",
            &["source.shop.erp.orders"],
            owned(json!("data"), &["daily"]),
        )
        .node("model.shop.ephemeral", &["model.shop.staged"], json!({}))
        .node(
            "model.shop.sales",
            &["model.shop.ephemeral"],
            owned(json!({"name": "finance"}), &["daily", "core"]),
        )
        .node(
            "model.shop.funnel",
            &["model.shop.staged", "source.shop.web.visits"],
            json!({}),
        )
        .node(
            "model.shop.broken",
            &[],
            json!({"meta": {"owner": ["data", "ops"]}}),
        )
        .node(
            "test.shop.unique_sales",
            &["model.shop.staged"],
            json!({"attached_node": "model.shop.sales"}),
        )
        .ran("model.shop.staged", 2, Some(TIB), json!({}))
        .ran("model.shop.sales", 30, Some(2 * TIB), json!({}))
        .ran("model.shop.funnel", 7, Some(5 * TIB), json!({}))
        .ran(
            "model.shop.broken",
            1,
            None,
            json!({"status": "error", "message": "Database Error\n  no such column"}),
        )
        .ran(
            "test.shop.unique_sales",
            3,
            Some(TIB / 2),
            json!({"status": "fail", "message": "Got 2 results"}),
        );
    run
}

#[test]
fn one_run_reads_as_a_few_tables() {
    let expected = "\
dbt build of shop (dbt 1.8.0 on bigquery, at $6.25 per TiB)

  Elapsed        60.0 s  2 failures
  Model time     40.0 s  4 models
  Test time      3.00 s  1 test
  Critical path  35.0 s  3 steps
  Cost           $53.12  8.5 TiB billed, 512.0 GiB of it for tests

Failures by owner
  owner      name          status  message
  data, ops  broken        error   Database Error no such column
  finance    unique_sales  fail    Got 2 results

Models
  model   status     time   billed    cost  share
  funnel  success  7.00 s  5.0 TiB  $31.25    63%
  sales   success  30.0 s  2.0 TiB  $12.50    25%
  and 2 more; see --top
";
    shop().report(&["--top", "2"]).ok().says(expected);
}

#[test]
fn groups_sources_and_the_critical_path_add_up() {
    let report = shop()
        .report(&["--format", "json", "--price", "10"])
        .ok()
        .json();
    assert_eq!(
        report["total"],
        json!({"count": 4, "seconds": 40.0, "bytes_billed": 8 * TIB, "cost": 80.0})
    );
    assert_eq!(
        column(&report["models"], "seconds"),
        json!([7.0, 30.0, 2.0, 1.0])
    );
    assert_eq!(column(&report["tags"], "name"), json!(["daily", "core"]));
    assert_eq!(column(&report["tags"], "cost"), json!([30.0, 20.0]));
    assert_eq!(
        column(&report["owners"], "name"),
        json!([null, "finance", "data", "data, ops"])
    );
    assert_eq!(
        column(&report["sources"], "name"),
        json!(["erp.orders", "web.visits"])
    );
    assert_eq!(column(&report["sources"], "cost"), json!([80.0, 50.0]));
    assert_eq!(
        column(&report["critical_path"], "name"),
        json!(["staged", "sales", "unique_sales"])
    );
}

#[test]
fn inside_a_project_the_run_and_the_price_come_from_it() {
    let project = Scratch::new(&[("thimble.yml", "price_per_tib: 2\n")]);
    shop().write(&project, "target");
    assert_eq!(
        project.thimble(&["report", "--format", "json"]).ok().json()["total"]["cost"],
        16.0
    );
    assert_eq!(
        project
            .thimble(&["report", "--format", "json", "--price", "1"])
            .ok()
            .json()["total"]["cost"],
        8.0
    );
}

#[test]
fn bytes_that_were_not_reported_are_never_estimated() {
    let mut run = Artifacts::new();
    run.model("silent", 5, None, json!({}));
    run.report(&[])
        .ok()
        .says("reported no bytes billed")
        .never_says("$");
    assert_eq!(run.report(&JSON).json()["total"]["cost"], Value::Null);

    run.node("model.shop.athena", &[], json!({}));
    run.ran(
        "model.shop.athena",
        1,
        None,
        json!({"adapter_response": {"data_scanned_in_bytes": TIB}}),
    );
    run.report(&[])
        .ok()
        .says("$6.25  1.0 TiB billed")
        .says("leave out 1 model that reported no bytes");
}

#[test]
fn the_saving_counts_only_models_that_succeeded_in_both_runs() {
    let (mut full, mut sampled, mut samples) =
        (Artifacts::new(), Artifacts::new(), Artifacts::new());
    full.model("sales", 100, Some(4 * TIB), json!({}))
        .model("silent", 10, Some(TIB), json!({}));
    full.model("broken", 900, Some(9 * TIB), json!({})).model(
        "unselected",
        900,
        Some(9 * TIB),
        json!({}),
    );
    sampled
        .model("sales", 20, Some(TIB), json!({}))
        .model("silent", 15, None, json!({}));
    sampled.node("model.shop.broken", &[], json!({})).ran(
        "model.shop.broken",
        1,
        None,
        json!({"status": "error"}),
    );
    samples.model(
        "sample_erp__orders",
        160,
        Some(10 * TIB),
        json!({"tags": ["thimble"]}),
    );
    let scratch = Scratch::empty();
    for (run, dir) in [
        (&full, "full"),
        (&sampled, "sampled"),
        (&samples, "samples"),
    ] {
        run.write(&scratch, dir);
    }

    scratch
        .thimble(&COMPARE)
        .ok()
        .says("68%")
        .says("pass --samples")
        .never_says("repaid after");
    let report = scratch
        .thimble(&[&COMPARE[..], &JSON, &["--samples", "samples"]].concat())
        .ok()
        .json();
    assert_eq!(
        report["total"]["saved"],
        json!({"seconds": 75.0, "bytes_billed": 3 * TIB, "cost": 18.75})
    );
    assert_eq!(
        column(&report["models"], "name"),
        json!(["sales", "silent"])
    );
    assert_eq!(
        report["models"][1]["saved"],
        json!({"seconds": -5.0, "bytes_billed": null, "cost": null})
    );
    assert_eq!(
        column(&report["left_out"], "sampled"),
        json!(["error", null])
    );
    assert_eq!(report["repaid_after_runs"], json!({"time": 3, "cost": 4}));

    // Samples that were built in the sampled run itself are its price, not part of the comparison.
    sampled
        .model(
            "sample_erp__orders",
            160,
            Some(10 * TIB),
            json!({"tags": ["thimble"]}),
        )
        .write(&scratch, "sampled");
    let together = scratch.thimble(&[&COMPARE[..], &JSON].concat()).ok().json();
    for field in ["total", "left_out", "samples", "repaid_after_runs"] {
        assert_eq!(together[field], report[field]);
    }
}

#[test]
fn incremental_models_get_a_note_unless_both_runs_were_full_refreshes() {
    let scratch = Scratch::empty();
    let mut run = Artifacts::new();
    run.model(
        "events",
        5,
        None,
        json!({"config": {"materialized": "incremental"}}),
    )
    .write(&scratch, "full");
    run.results["args"]["full_refresh"] = json!(true);
    run.write(&scratch, "sampled");
    scratch
        .thimble(&COMPARE)
        .ok()
        .says("1 incremental model may have had more to do");
    run.write(&scratch, "full");
    scratch.thimble(&COMPARE).ok().never_says("incremental");
}

#[test]
fn samples_that_save_nothing_are_never_repaid() {
    let scratch = Scratch::empty();
    Artifacts::new()
        .model("sales", 5, None, json!({}))
        .write(&scratch, "full");
    let mut sampled = Artifacts::new();
    sampled.model("sales", 6, None, json!({})).model(
        "sample",
        1,
        None,
        json!({"tags": ["thimble"]}),
    );
    sampled.write(&scratch, "sampled");
    scratch.thimble(&COMPARE).ok().says("-20%").says("never");
}

#[test]
fn sources_and_the_critical_path_agree_with_a_plain_walk_of_random_graphs() {
    const SOURCES: usize = 150;
    let id = |n: usize| {
        if n < SOURCES {
            format!("source.shop.raw.{n}")
        } else {
            format!("model.shop.{n}")
        }
    };
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut run = Artifacts::new();
        // For each node: its time, the longest chain that ends with it, and everything upstream of it.
        let mut nodes: Vec<(u32, u32, BTreeSet<usize>)> = Vec::new();
        for n in 0..SOURCES + 200 {
            let parents: Vec<_> = (0..if n < SOURCES { 0 } else { 3 })
                .map(|_| random.usize(..n))
                .collect();
            let ids: Vec<_> = parents.iter().map(|&parent| id(parent)).collect();
            run.node(
                &id(n),
                &ids.iter().map(String::as_str).collect::<Vec<_>>(),
                json!({}),
            );
            let seconds = if n < SOURCES { 0 } else { random.u32(..10) };
            if seconds > 0 {
                run.ran(&id(n), seconds, None, json!({}));
            }
            let longest = parents
                .iter()
                .map(|&parent| nodes[parent].1)
                .max()
                .unwrap_or(0)
                + seconds;
            let upstream = parents
                .iter()
                .flat_map(|&parent| nodes[parent].2.iter().copied().chain([parent]))
                .collect();
            nodes.push((seconds, longest, upstream));
        }
        let report = run.report(&JSON).ok().json();
        let path = report["critical_path"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step["seconds"].as_f64().unwrap());
        assert_eq!(
            path.sum::<f64>(),
            f64::from(nodes.iter().map(|node| node.1).max().unwrap()),
            "seed {seed}"
        );
        for source in 0..SOURCES {
            let fed: u32 = nodes
                .iter()
                .filter(|node| node.2.contains(&source))
                .map(|node| node.0)
                .sum();
            let listed = report["sources"]
                .as_array()
                .unwrap()
                .iter()
                .find(|group| group["name"] == source.to_string().as_str());
            assert_eq!(
                listed.map_or(0.0, |group| group["seconds"].as_f64().unwrap()),
                f64::from(fed),
                "seed {seed}"
            );
        }
    }
}
