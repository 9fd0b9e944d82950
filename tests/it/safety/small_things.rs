//! Secrets, leftovers and odd names.

use std::fs;

use crate::shop::{SOURCES, sampled_shop, shop, stocked_shop};
use crate::support::{PROFILES, PROJECT, Scratch};

#[test]
fn no_part_of_a_connection_string_is_written() {
    for path in [
        "postgres:dbname=x user=u password=MADEUP host=localhost",
        "postgresql://u:MADEUP@localhost/x",
        "md:shop?motherduck_token=MADEUP",
        "{{ env_var('DB', 'md:shop?token=MADEUP') }}",
    ] {
        let project = shop(&[(
            "profiles.yml",
            &PROFILES.replace("warehouse.duckdb", &format!("\"{path}\"")),
        )]);
        project
            .thimble(&["init"])
            .ok()
            .never_says("MADEUP")
            .says("0 whole");
        project.thimble(&["check"]).ok();
        project.remove("profiles.yml");
        assert!(
            project
                .tree()
                .values()
                .all(|bytes| !String::from_utf8_lossy(bytes).contains("MADEUP")),
            "{path}"
        );
    }
}

#[test]
#[ignore = "needs an engine"]
fn production_compiles_after_remove_wherever_the_switch_was_written() {
    let project = stocked_shop(&[]);
    project.thimble(&["init"]).ok();
    let hook = "select 1 from {{ source_or_sample('erp', 'orders') }}";
    project.write(
        "models/a.sql",
        format!("{{{{ config(pre_hook=\"{hook}\") }}}} select 1 as id"),
    );
    project.write(
        "models/a.yml",
        format!("models:\n  - name: a\n    config:\n      post_hook: \"{hook}\"\n"),
    );
    project.write(
        "dbt_project.yml",
        project.read("dbt_project.yml") + &format!("on-run-end: \"{hook}\"\n"),
    );
    project.write(
        "models/b.sql",
        "{{ config(pre_hook='{% if thimble_is_dev() %}select 1{% endif %}') }} select 1 as id",
    );
    project
        .thimble(&["remove"])
        .fails(1)
        .says("models/b.sql calls thimble_is_dev()");
    project.remove("models/b.sql");
    project.thimble(&["remove"]).ok();
    project.dbt(&["run", "--target", "prod"]).ok();
}

#[test]
fn remove_keeps_the_empty_folders_that_were_there_and_no_others() {
    let project = shop(&[]);
    fs::create_dir(project.path("tests")).unwrap();
    project.thimble(&["init"]).ok();
    project.thimble(&["check"]).ok();
    project.thimble(&["remove"]).ok();
    assert_eq!(
        ["tests", "tests/thimble", "macros"].map(|folder| project.exists(folder)),
        [true, false, false]
    );
}

#[test]
#[ignore = "needs an engine"]
fn a_printed_command_can_be_pasted() {
    let profiles = PROFILES.replace("sample:", "\"it's $x\":");
    let project = stocked_shop(&[
        ("thimble.yml", "sample_target: it's $x\n"),
        ("profiles.yml", &profiles),
    ]);
    let printed = project.thimble(&["init"]).ok().stdout;
    let command = printed
        .lines()
        .find(|line| line.contains("dbt run"))
        .unwrap()
        .trim();
    assert_eq!(
        shlex::split(command).unwrap(),
        ["dbt", "run", "--target", "it's $x"]
    );
    project.dbt(&["run"]).fails(2).says(command);
}

#[test]
fn null_may_be_written_in_any_way() {
    for null in ["", " ~"] {
        let project = shop(&[]);
        project.thimble(&["init"]).ok();
        project.replace(
            "models/samples/sample_source.yml",
            "freshness: null",
            &format!("freshness:{null}"),
        );
        project.thimble(&["check"]).ok();
        project.thimble(&["remove"]).ok();
    }
}

#[test]
#[ignore = "needs an engine"]
fn a_key_may_be_named_like_anything_in_a_samples_query() {
    let joins = "select 1 as one from {{ source('erp', 'lines') }} as l
        join {{ source('erp', 'orders') }} as o on l.kept = o.whole
        left join {{ source('erp', 'customers') }} as c on o.base = c.kept
        left join {{ source('erp', 'customers') }} as up on c.ancestors = up.kept";
    let project = Scratch::new(&[("models/sources.yml", SOURCES), ("models/m.sql", joins)]);
    project.sql(
        "create schema erp; create table erp.customers as select range as kept, range // 2 as ancestors from range(20000);
         create table erp.orders as select range as whole, range as base, date '2020-01-01' as ordered_on from range(20000);
         create table erp.lines as select range // 2 as kept from range(40000)",
    );
    project.thimble(&["init"]).ok();
    project.dbt(&["build", "--target", "sample"]).ok();
    assert!((1..10_000).contains(&project.count("sample_raw.sample_erp__lines")));
}

#[test]
#[ignore = "needs an engine"]
fn a_location_for_every_source_does_not_lead_dev_to_the_real_files() {
    for setting in [
        "+meta: {external_location: '{name}.csv'}",
        "+external_location: '{name}.csv'",
    ] {
        let project = stocked_shop(&[(
            "dbt_project.yml",
            &format!("{PROJECT}sources:\n  shop:\n    {setting}\n"),
        )]);
        let copies = ["orders", "lines", "customers"]
            .map(|name| format!("copy erp.{name} to '{name}.csv';"));
        project.sql(&(copies.concat() + "drop schema erp cascade"));
        project.develop();
    }
}

#[test]
#[ignore = "needs an engine"]
fn the_sample_target_takes_no_clone() {
    let project = sampled_shop(&[]);
    project
        .dbt(&["run", "--target", "prod", "--target-path", "target/state"])
        .ok();
    let clone = ["clone", "--state", "target/state", "--select", "sales"];
    project
        .dbt(&[&clone[..], &["--target", "sample"]].concat())
        .fails(1)
        .says("builds samples only");
    assert!(!project.has_table("sample_raw", "sales"));
    project.dbt(&clone).ok();
    assert!(project.has_table("dev", "sales"));
}
