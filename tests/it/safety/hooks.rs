//! Hooks, and the SQL that a model's Jinja sends: the plan and the guard judge them alike.

use super::{CUSTOMERS, laptop_shop, people};
use crate::shop::{sampled_shop, shop};
use crate::support::PROJECT;

const MACROS: (&str, &str) = (
    "macros/publish.sql",
    "{% macro publish(schema) %}create or replace table {{ schema }}.people as from {{ this }}{% endmacro %}
     {% macro send(sql) %}{% if execute %}{% do run_query(sql) %}{% endif %}{% endmacro %}
     {% macro moved() %}{% call statement('copy') %}
       insert into {{ this.incorporate(path={'schema': 'reporting', 'identifier': 'people'}) }} from {{ this }}
     {% endcall %}{% endmacro %}",
);

const HARMFUL: [&str; 10] = [
    "create or replace table reporting.people as select * from {{ this }}",
    "truncate reporting.people; insert into reporting.people select * from {{ this.schema }}.{{ this.name }}",
    "delete from reporting.people where id not in (select id from {{ this }})",
    "{{ publish('reporting') }}",
    "{{ send('create or replace table reporting.people as from ' ~ this) }}",
    "{{ moved() }}",
    "create temp table copied as from {{ this }}; insert into reporting.people from copied",
    "{{ send('select count(*) from ' ~ this) }} insert into reporting.log values ('few')",
    "copy {{ this }} to 'people.csv'",
    "call checkpoint()",
];

const HARMLESS: [&str; 8] = [
    "analyze {{ this }} -- drop table reporting.people",
    "delete from {{ this }} where id = 7; comment on table {{ this }} is 'a; drop table reporting.people'",
    "{{ publish(target.schema) }}",
    "{% if target.name == 'prod' %}{{ publish('reporting') }}{% endif %}",
    "insert into reporting.log values ('{{ this }}')",
    "create temp table scratch as from {{ this }}; drop table scratch",
    "copy {{ this }} to 'people_{{ target.name }}.csv'",
    "{{ send('select count(*) from ' ~ this) }}",
];

const REPORTING: &str = "create schema reporting; create table reporting.people as from erp.customers; create table reporting.log (line text)";

fn with_hook(hook: &str) -> String {
    people(&format!("materialized='table', post_hook=\"{hook}\""))
}

#[test]
fn the_plan_leaves_whole_what_a_hook_could_take_elsewhere() {
    for (hooks, role) in [(&HARMFUL[..], "whole"), (&HARMLESS, "root")] {
        for hook in hooks {
            let project = shop(&[MACROS, ("models/m.sql", &with_hook(hook))]);
            assert_eq!(project.planned("erp.customers")["role"], role, "{hook}");
        }
    }
}

#[test]
#[ignore = "needs an engine"]
fn the_guard_stops_the_same_hooks_with_no_sync() {
    let project = sampled_shop(&[MACROS]);
    project.sql(REPORTING);
    for (kind, hooks) in [("harmful", &HARMFUL[..]), ("harmless", &HARMLESS)] {
        for (number, hook) in hooks.iter().enumerate() {
            project.write(&format!("models/{kind}_{number}.sql"), with_hook(hook));
        }
    }
    project.dbt(&["run"]).fails(1);
    let results = project.json("target/run_results.json");
    let results = results["results"].as_array().unwrap();
    let stopped = results
        .iter()
        .filter(|result| result["status"] != "success");
    assert_eq!(stopped.clone().count(), HARMFUL.len(), "{results:#?}");
    for result in stopped {
        assert!(
            result["unique_id"].as_str().unwrap().contains("harmful"),
            "{result:#}"
        );
        assert!(
            result["message"].as_str().unwrap().contains("dev_owns"),
            "{result:#}"
        );
    }
    assert_eq!(
        (
            project.count("reporting.people"),
            project.count("reporting.log")
        ),
        (CUSTOMERS, 1)
    );
    assert!(
        project.count("dev.people") < 2_000
            && project.exists("people_dev.csv")
            && !project.exists("people.csv")
    );
}

#[test]
#[ignore = "needs an engine"]
fn a_hook_that_publishes_keeps_publishing_every_row() {
    let settings = format!(
        "{PROJECT}models: {{shop: {{marts: {{+post-hook: \"{{{{ publish('reporting') }}}}\"}}}}}}\n"
    );
    let project = laptop_shop(&[
        MACROS,
        ("dbt_project.yml", &settings),
        ("models/marts/m.sql", &with_hook("analyze {{ this }}")),
    ]);
    project.sql(REPORTING);
    project.deploy();
    project.develop();
    assert_eq!(project.count("reporting.people"), CUSTOMERS);
}

#[test]
#[ignore = "needs an engine"]
fn a_branch_that_only_a_run_takes_is_stopped_there() {
    let hook = "{% if var('publish', false) %}{{ publish('reporting') }}{% endif %}";
    let project = sampled_shop(&[MACROS, ("models/m.sql", &with_hook(hook))]);
    project.sql(REPORTING);
    project.dbt(&["run"]).ok();
    project
        .dbt(&["run", "--vars", "publish: true"])
        .fails(1)
        .says("warehouse.reporting.people");
    assert_eq!(project.count("reporting.people"), CUSTOMERS);
}

#[test]
#[ignore = "needs an engine"]
fn hooks_of_the_whole_run_and_queries_in_a_model_count() {
    let project = sampled_shop(&[MACROS]);
    project.sql(REPORTING);
    let settings = project.read("dbt_project.yml");
    for read in [
        "{{ ref('stg_customers') }}",
        "{{ target.schema }}.stg_customers",
    ] {
        let hook =
            format!("on-run-end: \"create or replace table reporting.people as from {read}\"\n");
        project.write("dbt_project.yml", format!("{settings}{hook}"));
        project
            .dbt(&["run"])
            .fails(2)
            .says("warehouse.reporting.people");
        assert_eq!(project.planned("erp.customers")["role"], "whole");
    }
    project.write(
        "dbt_project.yml",
        format!("{settings}on-run-end: \"delete from reporting.log\"\n"),
    );
    project.dbt(&["run"]).ok();
    assert_eq!(project.planned("erp.customers")["role"], "root");

    let sends = "{{ send('create or replace table reporting.people as from ' ~ source_or_sample('erp', 'customers')) }} select 1";
    project.write("models/m.sql", sends);
    project
        .dbt(&["run"])
        .fails(1)
        .says("warehouse.reporting.people");
    assert_eq!(project.planned("erp.customers")["role"], "whole");
    assert_eq!(project.count("reporting.people"), CUSTOMERS);
}
