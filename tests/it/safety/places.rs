//! What is built from a sample goes only where dev owns the place.

use super::{CUSTOMERS, SCHEMA_AS_IT_IS, laptop_shop, people};
use crate::shop::{SOURCES, sampled_shop, shop};
use crate::support::{PROFILES, PROJECT, Scratch};

fn snapshot(place: &str) -> String {
    format!(
        "{{% snapshot history %}}{{{{ config({place}, unique_key='id', strategy='check', check_cols='all', hard_deletes='invalidate') }}}}
        select * from {{{{ source('erp', 'customers') }}}} {{% endsnapshot %}}"
    )
}

/// The role of customers, given the outputs `dev` and `prod` and the config of a model that reads them.
#[track_caller]
fn role_with(dev: &str, prod: Option<&str>, config: &str) -> String {
    let prod = prod
        .map(|prod| format!("    prod: {{{prod}}}\n"))
        .unwrap_or_default();
    let profiles = format!("shop:\n  target: dev\n  outputs:\n    dev: {{{dev}}}\n{prod}");
    let project = shop(&[
        ("profiles.yml", &profiles),
        SCHEMA_AS_IT_IS,
        ("models/people.sql", &people(config)),
    ]);
    project.planned("erp.customers")["role"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
#[ignore = "needs an engine"]
fn a_profile_with_no_production_target_shows_nothing() {
    let project = laptop_shop(&[
        SCHEMA_AS_IT_IS,
        (
            "models/people.sql",
            &people("schema='marts', materialized='table'"),
        ),
        ("snapshots/history.sql", &snapshot("schema='history'")),
    ]);
    project.deploy();
    project.develop();
    assert_eq!(project.count("marts.people"), CUSTOMERS);
    assert_eq!(
        project.count("history.history where dbt_valid_to is null"),
        CUSTOMERS
    );
}

#[test]
#[ignore = "needs an engine"]
fn a_snapshot_in_productions_database_keeps_its_history() {
    let own_database = "path: mine.duckdb, attach: [{path: warehouse.duckdb}]";
    let profiles = PROFILES
        .replace(
            "path: warehouse.duckdb, schema: dev",
            &format!("{own_database}, schema: dev"),
        )
        .replace(
            "path: warehouse.duckdb, schema: sample_raw",
            &format!("{own_database}, schema: sample_raw"),
        );
    let project = laptop_shop(&[
        ("profiles.yml", &profiles),
        (
            "models/sources.yml",
            &SOURCES.replace("    tables:", "    database: warehouse\n    tables:"),
        ),
        (
            "snapshots/history.sql",
            &snapshot("target_schema='history', database='warehouse'"),
        ),
    ]);
    project.deploy();
    project
        .thimble(&["init"])
        .ok()
        .says("feeds the snapshot history")
        .never_says("--dev-owns");
    project.build_samples();
    project.dbt(&["build"]).ok();
    assert_eq!(
        project.count("history.history where dbt_valid_to is null"),
        CUSTOMERS
    );

    // In the database that the profile shows to be dev's, a fixed schema is dev's too.
    project.write("snapshots/history.sql", snapshot("target_schema='history'"));
    project.thimble(&["sync"]).ok();
    project.build_samples();
    project.dbt(&["build"]).ok();
    assert!(
        project
            .sql("attach 'mine.duckdb'; from mine.history.history")
            .len()
            < 2_000
    );
}

#[test]
fn an_adapters_own_words_for_a_place_count() {
    for (output, place) in [
        (
            "type: bigquery, project: a, dataset",
            "target_dataset='history'",
        ),
        (
            "type: bigquery, project: a, dataset",
            "target_project='b', target_schema=target.schema",
        ),
        (
            "type: databricks, catalog: a, schema",
            "target_catalog='b', target_schema=target.schema",
        ),
        ("type: trino, catalog: a, schema", "catalog='b'"),
        ("type: postgres, dbname: a, schema", "dbname='b'"),
    ] {
        let profiles = format!("shop:\n  target: dev\n  outputs:\n    dev: {{{output}: dev}}\n");
        let project = shop(&[
            ("profiles.yml", &profiles),
            ("snapshots/history.sql", &snapshot(place)),
        ]);
        assert_eq!(project.planned("erp.customers")["role"], "whole", "{place}");
    }
}

#[test]
fn another_spelling_of_the_host_shows_nothing() {
    let output = |host: &str, rest: &str| format!("type: postgres, host: {host}, {rest}");
    let dev = output("localhost", "dbname: shop, schema: dev");
    for host in ["localhost", "127.0.0.1", "\"{{ env_var('HOST') }}\""] {
        let prod = output(host, "dbname: shop, schema: analytics");
        assert_eq!(role_with(&dev, Some(&prod), "schema='marts'"), "whole");
        assert_eq!(
            role_with(&dev, Some(&prod), "schema=target.schema ~ '_marts'"),
            "root"
        );
        assert_eq!(
            role_with(
                &dev,
                Some(&output(host, "dbname: shop, schema: dev")),
                "alias='p'"
            ),
            "whole"
        );
    }
    assert_eq!(
        role_with(
            &dev,
            Some(&output("localhost", "dbname: live, schema: dev")),
            "schema='marts'"
        ),
        "root"
    );
    let unknown = output(
        "localhost",
        "dbname: \"{{ env_var('DB', 'live') }}\", schema: analytics",
    );
    assert_eq!(role_with(&dev, Some(&unknown), "schema='marts'"), "whole");
}

#[test]
fn a_fixed_schema_that_looks_like_devs_is_not() {
    let dev = "type: duckdb, path: warehouse.duckdb, schema: dev";
    assert_eq!(role_with(dev, None, "schema='dev_reports'"), "whole");
    assert_eq!(role_with(dev, None, "schema='devices'"), "whole");
}

#[test]
#[ignore = "needs an engine"]
fn two_targets_with_one_variable_for_their_schema_are_apart() {
    let variable = "schema: \"{{ env_var('SCHEMA') }}\"";
    let profiles = PROFILES
        .replace("schema: dev", variable)
        .replace("schema: analytics", variable);
    let project = laptop_shop(&[("profiles.yml", &profiles)]);
    project.thimble(&["init"]).ok().says("0 whole");
    project.build_samples();
    project.dbt_with(&[("SCHEMA", "alice")], &["run"]).ok();
    project
        .dbt_with(&[("SCHEMA", "analytics")], &["run", "--target", "prod"])
        .ok();
    assert!(project.count("alice.stg_customers") < 2_000);
    assert_eq!(project.count("analytics.stg_customers"), CUSTOMERS);
}

#[test]
#[ignore = "needs an engine"]
fn a_database_of_devs_own_takes_the_one_flag_that_init_prints() {
    let project = laptop_shop(&[
        SCHEMA_AS_IT_IS,
        ("models/people.sql", &people("schema='marts'")),
    ]);
    project
        .thimble(&["init"])
        .ok()
        .says("dbt-thimble init --dev-owns 'warehouse.*'");
    project
        .thimble(&["init", "--dev-owns", "warehouse"])
        .fails(2)
        .says("`warehouse.*` for a database");
    project
        .thimble(&["init", "--dev-owns", "warehouse.*"])
        .ok()
        .says("0 whole");
    project.develop();
    assert!(project.count("marts.people") < 2_000);
}

#[test]
#[ignore = "needs an engine"]
fn tags_add_up_for_a_naming_macro() {
    let naming = "{% macro generate_schema_name(custom, node) %}
        {{- 'published' if 'published' in node.config.tags else target.schema }}{% endmacro %}";
    let project = laptop_shop(&[
        ("macros/naming.sql", naming),
        (
            "dbt_project.yml",
            &format!("{PROJECT}models: {{shop: {{marts: {{+tags: [published]}}}}}}\n"),
        ),
        ("models/marts/people.sql", &people("materialized='table'")),
        (
            "models/marts/people.yml",
            "models: [{name: people, config: {tags: [daily]}}]",
        ),
    ]);
    project.deploy();
    project.develop();
    assert_eq!(project.count("published.people"), CUSTOMERS);
}

#[test]
#[ignore = "needs an engine"]
fn a_file_is_devs_only_under_its_name() {
    let external = |location: &str| people(&format!("materialized='external'{location}"));
    let project = laptop_shop(&[(
        "models/people.sql",
        &external(", location='people.parquet'"),
    )]);
    project.deploy();
    project.develop();
    assert_eq!(project.count("'people.parquet'"), CUSTOMERS);
    project.write("models/people.sql", external(""));
    assert_eq!(project.planned("erp.customers")["role"], "whole");

    project.write(
        "models/people.sql",
        external(", location='people_{{ target.name }}.parquet'"),
    );
    project.thimble(&["sync"]).ok();
    project.develop();
    assert!(project.count("'people_dev.parquet'") < 2_000);
}

#[test]
fn stored_failures_of_a_test_count() {
    let tests = "models: [{name: stg_customers, columns: [{name: id, data_tests: [{unique: {config: {store_failures: true}}}]}]}]";
    let project = shop(&[("models/tests.yml", tests)]);
    assert_eq!(project.planned("erp.customers")["role"], "root");
    project.write(SCHEMA_AS_IT_IS.0, SCHEMA_AS_IT_IS.1);
    assert_eq!(project.planned("erp.customers")["role"], "whole");
}

#[track_caller]
fn assert_refused(project: &Scratch, path: &str, text: &str, place: &str) {
    project.write(path, text);
    project
        .dbt(&["build"])
        .fails(2)
        .says("the sample of erp.customers")
        .says(place)
        .says("dev_owns");
    project.remove(path);
}

#[test]
#[ignore = "needs an engine"]
fn the_guard_stops_what_was_edited_since_the_last_sync() {
    let own_source =
        "sources: [{name: own, schema: '{{ target.schema }}', tables: [{name: stg_customers}]}]";
    let project = sampled_shop(&[SCHEMA_AS_IT_IS, ("models/own.yml", own_source)]);
    let model = "models/people.sql";
    assert_refused(
        &project,
        model,
        &people("schema='marts'"),
        "warehouse.marts",
    );
    assert_refused(
        &project,
        model,
        &people("schema='dev_reports'"),
        "warehouse.dev_reports",
    );
    assert_refused(
        &project,
        model,
        &people("schema='analytics'"),
        "warehouse.analytics",
    );
    assert_refused(
        &project,
        model,
        &people("materialized='external', location='dev/x.csv'"),
        "dev/x.csv",
    );
    assert_refused(
        &project,
        model,
        &people("materialized='external'"),
        "external_root/people",
    );
    assert_refused(
        &project,
        model,
        "{{ config(schema='marts') }} from {{ source('own', 'stg_customers') }}",
        "marts",
    );
    assert_refused(
        &project,
        "tests/few.sql",
        &people("store_failures=true"),
        "warehouse.dbt_test__audit",
    );
    let history = snapshot("target_schema='history'").replace("source(", "source_or_sample(");
    assert_refused(
        &project,
        "snapshots/history.sql",
        &history,
        "warehouse.history",
    );
    assert_eq!(
        project.count("information_schema.tables where table_schema not in ('erp', 'sample_raw')"),
        0
    );

    project.write(model, people("schema='marts'"));
    project.dbt(&["build", "--exclude", "people"]).ok();
    project
        .dbt_with(&[("DBT_THIMBLE", "off")], &["build"])
        .ok()
        .never_says("reads samples");
    assert_eq!(project.count("marts.people"), CUSTOMERS);
}

#[test]
#[ignore = "needs an engine"]
fn no_sample_is_read_unless_the_guard_has_run() {
    let project = sampled_shop(&[]);
    project.replace(
        "dbt_project.yml",
        "on-run-start:\n",
        "on-run-start:\n  - select error('broken')\n",
    );
    project
        .dbt(&["run"])
        .fails(1)
        .says("the guard in on-run-start did not run");
    assert!(!project.has_table("dev", "stg_orders"));
}

#[test]
fn a_hint_for_dev_owns_keeps_the_known_part_of_a_schema() {
    let model = people("schema=env_var('TEAM') ~ '__marts'");
    let naming = "{% macro generate_schema_name(custom, node) %}
        {{ target.schema if custom is none else custom }}{% endmacro %}";
    let project =
        crate::shop::shop(&[("macros/naming.sql", naming), ("models/people.sql", &model)]);
    project
        .thimble(&["plan", "erp.customers"])
        .ok()
        .says("`warehouse.*__marts`");
}
