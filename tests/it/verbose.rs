//! `--verbose` tells on stderr what a run found and did.

use crate::support::{PROFILES, Run, Scratch, erp};

fn shop() -> Scratch {
    let profiles = PROFILES.replace("schema:", "password: hunter2, schema:");
    Scratch::new(&[
        ("profiles.yml", &profiles),
        ("models/sources.yml", erp::SOURCES),
        ("models/sales.sql", erp::SALES),
        ("models/garbled.sql", "select from where ("),
    ])
}

#[test]
fn it_adds_places_counts_times_and_reasons_to_stderr_alone() {
    let project = shop();
    let quiet = project
        .thimble(&["plan", "--format", "json"])
        .ok()
        .never_says("verbose:");
    let verbose = project
        .thimble(&["plan", "--format", "json", "--verbose"])
        .ok()
        .never_says("hunter2");
    assert_eq!(verbose.stdout, quiet.stdout);
    for line in [
        &format!("project: {}", project.root),
        &format!("profile: `shop` in {}", project.path("profiles.yml")),
        "found 3 source tables, 2 nodes",
        "found 2 joins in 2 models",
        "models/garbled.sql is unchecked: its SQL could not be parsed",
        "files took ",
        "project took ",
        "expand took ",
        "lineage took ",
        "safety took ",
        "plan took ",
    ] {
        assert!(
            verbose.stderr.contains(&format!("verbose: {line}")),
            "{line}\n{verbose}"
        );
    }
}

#[test]
fn it_says_when_there_is_no_profile() {
    let project = shop();
    project.remove("profiles.yml");
    project
        .thimble(&["--verbose", "plan"])
        .fails(2)
        .says("verbose: profile: found no profiles.yml");
}

#[test]
fn it_shows_the_dbt_command_and_no_secret() {
    shop()
        .command(env!("CARGO_BIN_EXE_dbt-thimble"))
        .env("DBT_ENV_SECRET_TOKEN", "hunter2")
        .args(["inspect", "--verbose", "--dbt", "no-such-dbt"])
        .run()
        .fails(2)
        .says("verbose: running: no-such-dbt compile --quiet")
        .says("--target=dev")
        .never_says("hunter2");
}
