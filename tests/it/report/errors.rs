//! Artifacts that are missing, old, broken or from different runs.

use serde_json::json;

use super::Artifacts;
use crate::support::Scratch;

fn edited(edit: impl FnOnce(&mut Artifacts)) -> Artifacts {
    let mut run = Artifacts::new();
    edit(run.model("sales", 5, None, json!({})));
    run
}

#[test]
fn missing_and_broken_files_are_named() {
    let scratch = Scratch::empty();
    scratch.thimble(&["report"]).fails(2).says("no dbt project");
    scratch
        .thimble(&["report", "run"])
        .fails(2)
        .says("run has no run_results.json");
    edited(|_| ()).write(&scratch, "run");
    scratch
        .thimble(&["report", "run", "--html", "absent/page.html"])
        .fails(2)
        .says("cannot write absent/page.html");
    scratch
        .thimble(&["report", "run", "--price", "NaN"])
        .fails(2)
        .says("is not a price");
    scratch
        .thimble(&["report", "--full", "run"])
        .fails(2)
        .says("--sampled");
    scratch.write(
        "run/manifest.json",
        &scratch.read("run/manifest.json")[..200],
    );
    scratch
        .thimble(&["report", "run"])
        .fails(2)
        .says("run/manifest.json is not a whole")
        .says("line 1 column 200");
    scratch.write("run/manifest.json", scratch.read("run/run_results.json"));
    scratch
        .thimble(&["report", "run"])
        .fails(2)
        .says("run/manifest.json is not a manifest.json");
}

#[test]
fn older_artifacts_are_refused_and_newer_ones_read() {
    let version = |number: u32, dbt: &str| {
        edited(|run| {
            let schema = format!("https://schemas.getdbt.com/dbt/manifest/v{number}.json");
            run.manifest["metadata"] = json!({"dbt_schema_version": schema, "dbt_version": dbt});
        })
    };
    version(11, "1.7.4")
        .report(&[])
        .fails(2)
        .says("is from dbt 1.7.4, which is too old")
        .says("1.8 or later");
    version(20, "2.0.0").report(&[]).ok().says("sales");
}

#[test]
fn results_need_their_own_manifest_and_a_command_that_builds() {
    let stranger = edited(|run| _ = run.ran("model.other.costs", 1, None, json!({})));
    stranger
        .report(&[])
        .fails(2)
        .says("do not belong together")
        .says("model.other.costs");
    let parsed_again = edited(|run| run.manifest["metadata"]["invocation_id"] = json!("second"));
    parsed_again
        .report(&[])
        .ok()
        .says("Another dbt command wrote the manifest");
    let documented = edited(|run| run.results["args"]["which"] = json!("generate"));
    documented
        .report(&[])
        .fails(2)
        .says("`dbt docs generate`, which builds nothing");
    Artifacts::new()
        .report(&[])
        .fails(2)
        .says("selected nothing");
}

#[test]
fn a_comparison_needs_a_shared_model_and_real_samples() {
    let scratch = Scratch::empty();
    edited(|_| ()).write(&scratch, "a");
    Artifacts::new()
        .model("other", 1, None, json!({}))
        .write(&scratch, "b");
    scratch
        .thimble(&["report", "--full", "a", "--sampled", "b"])
        .fails(2)
        .says("no model succeeded both in a and in b");
    let arguments = ["report", "--full", "a", "--sampled", "a", "--samples", "b"];
    scratch
        .thimble(&arguments)
        .fails(2)
        .says("built no model tagged `thimble`");
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let run = edited(|run| _ = run.model("odd", 1, None, json!({"tags": ["a\u{1b}[2J\nb"]})));
    run.report(&[]).ok().says("a [2J b");
}
