//! A sample is readable by nobody who cannot read its source. On Postgres, with real roles.

use crate::shop::{SOURCES, shop};
use crate::support::{Outcome, PROJECT, Scratch, Server};

const SET_UP: &str = "
create role reporter; create role analyst;
create schema erp;
create table erp.customers as select i as id, 'ssn-' || i as email, i % 2 as region from generate_series(0, 11999) as i;
create table erp.orders as select i as id, i % 12000 as customer_id, date '2020-01-01' + i / 100 as ordered_on from generate_series(0, 19999) as i;
create table erp.lines as select i as id, i / 3 as order_id, i % 7 as amount from generate_series(0, 59999) as i;
grant usage on schema erp to analyst; grant select on erp.orders, erp.lines to analyst;
commit";

const ROW_SECURITY: &str =
    "grant select on erp.customers to analyst; alter table erp.customers enable row level security;
create policy own_region on erp.customers to analyst using (region = 0); commit";

fn postgres_shop(server: &Server, files: &[(&str, &str)]) -> Scratch {
    let project = server.connect(shop(files));
    run(&project, SET_UP).ok();
    project
}

/// Prints the first value of the last statement's first row.
fn run(project: &Scratch, sql: &str) -> Outcome {
    let script = "{% if execute %}{% for row in run_query(env_var('SQL')) %}{{ print('got ' ~ row[0] ~ '.') }}{% endfor %}{% endif %}";
    project.dbt_with(
        &[("SQL", sql)],
        &["compile", "--quiet", "--target", "prod", "--inline", script],
    )
}

fn read_as(project: &Scratch, role: &str, query: &str) -> Outcome {
    run(project, &format!("set role {role}; {query}"))
}

#[test]
#[ignore = "needs an engine"]
fn the_projects_grants_reach_samples_only_where_the_user_names_the_readers() {
    let settings = format!(
        r#"{PROJECT}
on-run-end:
  - "{{% for schema in schemas %}}grant usage on schema {{{{ schema }}}} to reporter, analyst; grant select on all tables in schema {{{{ schema }}}} to reporter;{{% endfor %}}"
  - "{{{{ open_up() }}}}"
models:
  +pre-hook: "alter default privileges in schema {{{{ this.schema }}}} grant select on tables to reporter"
  +post-hook:
    - "grant select on {{{{ this }}}} to reporter; comment on schema {{{{ this.schema }}}} is 'hooked'"
    - "create table if not exists public.{{{{ this.name }}}}_{{{{ target.name }}}} as select * from {{{{ this }}}}"
"#
    );
    let open_up = "{% macro open_up() %}{% if execute %}
        {% do run_query('grant select on all tables in schema ' ~ target.schema ~ ' to reporter; commit') %}{% endif %}{% endmacro %}";
    let server = Server::postgres();
    let config = "dev_owns: ['*.public']\n";
    let project = postgres_shop(
        &server,
        &[
            ("dbt_project.yml", &settings),
            ("macros/open.sql", open_up),
            ("thimble.yml", config),
        ],
    );
    project
        .thimble(&["init"])
        .ok()
        .says("sample_config: {grants: {select: [their_role]}}");
    project
        .dbt(&["build", "--target", "sample"])
        .ok()
        .says("left out of a hook: grant select");
    project.dbt(&["test", "--target", "sample"]).ok();
    let orders = "select count(*) > 0 from sample_raw.sample_erp__orders";
    read_as(&project, "reporter", orders)
        .fails(2)
        .says("permission denied");
    run(
        &project,
        "select count(*) from pg_tables where schemaname = 'public'",
    )
    .ok()
    .says("got 0.");
    run(
        &project,
        "select obj_description('sample_raw'::regnamespace)",
    )
    .ok()
    .says("got hooked.");

    project.write(
        "thimble.yml",
        project.read("thimble.yml") + "sample_config: {grants: {select: [analyst]}}\n",
    );
    project.thimble(&["sync"]).ok();
    project.build_samples();
    read_as(&project, "analyst", orders).ok().says("got True.");
    read_as(&project, "reporter", orders)
        .fails(2)
        .says("permission denied");

    project.dbt(&["run", "--target", "prod"]).ok();
    read_as(
        &project,
        "reporter",
        "select count(*) from analytics.stg_orders",
    )
    .ok()
    .says("got 20000.");
}

#[test]
#[ignore = "needs an engine"]
fn a_grant_before_the_guard_stops_the_build() {
    let hook =
        "alter default privileges in schema {{ target.schema }} grant select on tables to reporter";
    let server = Server::postgres();
    let project = postgres_shop(
        &server,
        &[(
            "dbt_project.yml",
            &format!("{PROJECT}on-run-start: [\"{hook}\"]\n"),
        )],
    );
    project.thimble(&["init"]).ok();
    project
        .dbt(&["run", "--target", "sample"])
        .fails(2)
        .says("grants access to the schema of the samples");
    run(
        &project,
        "select count(*) from pg_tables where schemaname = 'sample_raw'",
    )
    .ok()
    .says("got 0.");
}

#[test]
#[ignore = "needs an engine"]
fn a_protected_view_shows_each_reader_what_the_real_table_would() {
    let server = Server::postgres();
    let config = "sample_config: {grants: {select: [analyst, reporter]}}\n";
    let project = postgres_shop(&server, &[("thimble.yml", config)]);
    run(&project, ROW_SECURITY).ok();
    project.thimble(&["inspect"]).ok();
    project.thimble(&["init"]).ok();
    project.build_samples();
    run(
        &project,
        "grant usage on schema sample_raw to analyst, reporter; commit",
    )
    .ok();
    let regions = "select count(distinct region) from sample_raw.sample_erp__customers";
    run(&project, regions).ok().says("got 2.");
    read_as(&project, "analyst", regions).ok().says("got 1.");
    read_as(&project, "reporter", regions)
        .fails(2)
        .says("permission denied");
    project.dbt(&["run"]).ok();
}

#[test]
#[ignore = "needs an engine"]
fn a_column_that_a_grant_leaves_out_is_protected() {
    let server = Server::postgres();
    let project = postgres_shop(
        &server,
        &[(
            "thimble.yml",
            "sample_config: {grants: {select: [analyst]}}\n",
        )],
    );
    run(
        &project,
        "grant select (id, region) on erp.customers to analyst; commit",
    )
    .ok();
    project.thimble(&["inspect"]).ok();
    assert!(
        project
            .read(".thimble/facts.yml")
            .contains("    protected:\n    - email\n")
    );
    project.thimble(&["init"]).ok();
    project.build_samples();
    run(
        &project,
        "grant usage on schema sample_raw to analyst; commit",
    )
    .ok();
    read_as(
        &project,
        "analyst",
        "select email from sample_raw.sample_erp__customers",
    )
    .fails(2)
    .says("permission denied");
}

#[test]
fn a_label_counts_wherever_it_is_set() {
    let renamed = (
        "models/stg_customers.sql",
        "select id, lower(mail) as email from {{ source('erp', 'customers') }}",
    );
    let settings = |text: &str| format!("{PROJECT}{text}\n");
    let column = |label: &str| {
        format!("models: [{{name: stg_customers, columns: [{{name: email, {label}}}]}}]")
    };
    for (path, text) in [
        (
            "dbt_project.yml",
            settings("sources: {shop: {erp: {customers: {+meta: {contains_pii: true}}}}}"),
        ),
        (
            "dbt_project.yml",
            settings("sources: {shop: {erp: {customers: {+tags: [pii]}}}}"),
        ),
        (
            "dbt_project.yml",
            settings("models: {shop: {stg_customers: {+meta: {contains_pii: true}}}}"),
        ),
        (
            "models/sources.yml",
            SOURCES.to_owned() + "        columns: [{name: mail, tags: [pii]}]\n",
        ),
        ("models/staging.yml", column("policy_tags: [personal]")),
        (
            "models/staging.yml",
            column("config: {meta: {masking_policy: hide}}"),
        ),
    ] {
        let project = shop(&[renamed, (path, &text)]);
        assert_eq!(
            project.planned("erp.customers")["sample"]["view"],
            true,
            "{text}"
        );
        assert_eq!(
            project.planned("erp.orders")["sample"]["view"],
            false,
            "{text}"
        );
    }
    // It is the source's column that must not be copied.
    let excluded = (
        "thimble.yml",
        "tables: {erp.customers: {exclude_columns: [mail]}}",
    );
    let project = shop(&[
        renamed,
        ("models/staging.yml", &column("meta: {pii: true}")),
        excluded,
    ]);
    assert_eq!(project.planned("erp.customers")["sample"]["view"], false);
}

#[test]
fn trino_views_run_as_their_reader() {
    let sources = SOURCES.to_owned() + "        config: {meta: {contains_pii: true}}\n";
    let project = shop(&[("models/sources.yml", &sources)]);
    project.thimble(&["init", "--adapter", "trino"]).ok();
    assert!(
        project
            .read("models/samples/erp/sample_erp__customers.sql")
            .contains("view_security='invoker',")
    );
}
