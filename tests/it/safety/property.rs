//! Random projects: after `init` and a dev build, all that production built still has all its rows.
//!
//! Each project has one source table for each of its nodes, so one run of dbt tries many of them.
//! `THIMBLE_SEED=n` tries other projects.

use fastrand::Rng;

use crate::support::{PROJECT, Scratch};

const NODES: usize = 12;
const ROWS: u64 = 2_000;

const NAMING: [&str; 5] = [
    "{{ dbt.default__generate_schema_name(custom, node) }}",
    "{{ custom or target.schema }}",
    "{{ custom if custom and target.name == 'prod' else target.schema }}",
    "{{ 'published' if 'public' in node.config.tags else target.schema }}",
    "{{ node.config.meta.get('schema') or custom or target.schema }}",
];

/// A config key, and its value in a form that both YAML and Jinja read. `#` is the node's number.
const SETTINGS: [(&str, &str); 8] = [
    ("schema", "'marts'"),
    ("schema", "'dev_reports'"),
    ("tags", "['public']"),
    ("tags", "['daily']"),
    ("meta", "{'schema': 'finance'}"),
    (
        "post_hook",
        "'create or replace table shared.copy_# as from {{ this }}'",
    ),
    ("post_hook", "'{{ publish() }}'"),
    ("post_hook", "'select count(*) from {{ this }}'"),
];

const KINDS: [&str; 7] = [
    "materialized='table'",
    "materialized='view'",
    "materialized='incremental', incremental_strategy='delete+insert', unique_key='id'",
    "materialized='external', location='files/n#.parquet'",
    "materialized='external', location='files/n#_{{ target.name }}.parquet'",
    "unique_key='id', strategy='check', check_cols='all', hard_deletes='invalidate'",
    "unique_key='id', strategy='check', check_cols='all', hard_deletes='invalidate', target_schema='history'",
];

fn profiles(dev_schema: &str, prod: Option<&str>) -> String {
    let output = |name: &str, path: &str, schema: &str| {
        format!("    {name}: {{type: duckdb, path: {path}, schema: {schema}}}\n")
    };
    let prod = prod
        .map(|path| output("prod", path, "analytics"))
        .unwrap_or_default();
    let (dev, sample) = (
        output("dev", "warehouse.duckdb", dev_schema),
        output("sample", "warehouse.duckdb", "sample_raw"),
    );
    format!("shop:\n  target: dev\n  outputs:\n{dev}{prod}{sample}")
}

fn random_project(rng: &mut Rng, naming: &str) -> Scratch {
    let prod = rng
        .choice([
            None,
            Some("warehouse.duckdb"),
            Some("./files/../warehouse.duckdb"),
        ])
        .unwrap();
    let dev_schema = rng
        .choice(["dev", "\"{{ env_var('SCHEMA', 'dev') }}\""])
        .unwrap();
    let macros = format!(
        "{{% macro generate_schema_name(custom, node) %}}{naming}{{% endmacro %}}
         {{% macro publish() %}}create or replace table shared.{{{{ this.name }}}} as from {{{{ this }}}}{{% endmacro %}}"
    );
    let tables: Vec<_> = (0..=NODES).map(|n| format!("{{name: t{n}}}")).collect();
    let project = Scratch::new(&[
        ("profiles.yml", &profiles(dev_schema, prod)),
        (
            "deployed/profiles.yml",
            &profiles("dev", Some("warehouse.duckdb")),
        ),
        ("thimble.yml", "whole_below: 0\n"),
        ("macros/own.sql", &macros),
        ("files/.keep", ""),
        (
            "models/sources.yml",
            &format!("sources: [{{name: raw, tables: [{}]}}]", tables.join(", ")),
        ),
        (
            "models/control.sql",
            &format!("select * from {{{{ source('raw', 't{NODES}') }}}}"),
        ),
    ]);
    let (mut models, mut snapshots) = (String::new(), String::new());
    for n in 0..NODES {
        // For its folder in dbt_project.yml, for its own YAML, and for `config()`.
        let [folder, own, call] = [("+", ":"), ("", ":"), ("", "=")].map(|(plus, sign)| {
            let (key, value) = rng.choice(SETTINGS).unwrap();
            if rng.bool() {
                format!("{plus}{key}{sign} {value}").replace('#', &n.to_string())
            } else {
                String::new()
            }
        });
        let kind = rng.choice(KINDS).unwrap().replace('#', &n.to_string());
        let mut read = format!("source('raw', 't{n}')");
        if rng.bool() {
            project.write(
                &format!("models/stg_{n}.sql"),
                format!("{{{{ config(materialized='ephemeral') }}}} from {{{{ {read} }}}}"),
            );
            read = format!("ref('stg_{n}')");
        }
        let mut text = format!("{{{{ config({kind}, {call}) }}}} select * from {{{{ {read} }}}}");
        let (section, folders) = if kind.contains("check") {
            ("snapshots", &mut snapshots)
        } else {
            ("models", &mut models)
        };
        if section == "snapshots" {
            text = format!("{{% snapshot n{n} %}}{text}{{% endsnapshot %}}");
        }
        folders.push_str(&format!("f{n}: {{{folder}}}, "));
        project.write(&format!("{section}/f{n}/n{n}.sql"), text);
        project.write(
            &format!("{section}/f{n}/n{n}.yml"),
            format!("{section}: [{{name: n{n}, config: {{{own}}}}}]"),
        );
    }
    project.write(
        "dbt_project.yml",
        format!("{PROJECT}models:\n  shop: {{{models}}}\nsnapshots:\n  shop: {{{snapshots}}}\n"),
    );
    let data: Vec<_> = (0..=NODES)
        .map(|n| format!("create table raw.t{n} as select range as id from range({ROWS});"))
        .collect();
    project.sql(&format!(
        "create schema raw; create schema shared; {}",
        data.concat()
    ));
    project
}

/// Each relation and file that is there, as a query for the rows that count.
fn built(project: &Scratch) -> Vec<String> {
    let relations = project.sql(
        "select format('{}.{}{}', table_schema, table_name, if(bool_or(column_name = 'dbt_valid_to'), ' where dbt_valid_to is null', '')) as name
         from information_schema.columns group by table_schema, table_name
         union all select chr(39) || file || chr(39) from glob('files/*.parquet')",
    );
    relations
        .iter()
        .map(|row| row["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
#[ignore = "needs an engine"]
fn all_that_production_built_keeps_its_rows() {
    let seed = std::env::var("THIMBLE_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = Rng::with_seed(seed);
    let mut whole = 0;
    for naming in NAMING {
        let project = random_project(&mut rng, naming);
        project
            .dbt(&["build", "--target", "prod", "--profiles-dir", "deployed"])
            .ok();
        let counts: Vec<_> = built(&project)
            .iter()
            .map(|name| format!("select $${name}$$ as name, count(*) as n from {name}"))
            .collect();
        assert!(counts.len() > 2 * NODES);

        project.thimble(&["init"]).ok();
        project.dbt(&["run", "--target", "sample"]).ok();
        project
            .dbt_with(&[("DBT_THIMBLE", "on")], &["build", "--full-refresh"])
            .ok();
        let damaged = project.sql(&format!(
            "from ({}) where n != {ROWS}",
            counts.join(" union all ")
        ));
        assert!(damaged.is_empty(), "seed {seed}, {naming}: {damaged:?}");
        assert!(project.count("dev.control") < ROWS / 5);
        whole += project.roles().matches("whole").count();
    }
    assert!(
        (NODES..NODES * (NAMING.len() - 1)).contains(&whole),
        "{whole} tables were left whole"
    );
}
