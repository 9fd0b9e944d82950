//! What `plan`, `init` and `check` tell a reader: entities, fates and thinned joins.

use serde_json::json;

use crate::shop::{SOURCES, shop};
use crate::support::Scratch;

const ENTITY_AND_RANGE: &str = "5% of erp.customers(id), last 90 days";

/// The shop, with visits that a model matches with orders by `condition`.
fn with_visits(condition: &str) -> Scratch {
    let sources = format!("{SOURCES}      - name: visits\n        config: {{event_time: at}}\n");
    let model = format!(
        "select 1 as one from {{{{ ref('stg_orders') }}}} as o\n\
         join {{{{ source('erp', 'visits') }}}} as v on {condition}\n"
    );
    shop(&[
        ("models/sources.yml", &sources),
        ("models/nearby.sql", &model),
    ])
}

#[test]
fn the_overview_leads_with_the_entity_and_says_what_each_table_keeps() {
    let project = shop(&[]);
    for command in ["plan", "init"] {
        let text = project
            .thimble(&[command])
            .ok()
            .never_says("of its rows")
            .stdout;
        let parts = [
            "erp.customers(id)  5%, last 90 days; 3 tables go by it".to_owned(),
            format!("erp.orders     {ENTITY_AND_RANGE}"),
            format!("erp.lines      {ENTITY_AND_RANGE}"),
            "sizes are unknown: `dbt-thimble inspect`".to_owned(),
        ];
        let places = parts.map(|part| text.find(&part).unwrap_or_else(|| panic!("{part}\n{text}")));
        assert!(places.is_sorted(), "{text}");
    }
    project
        .thimble(&["plan", "--format", "mermaid"])
        .ok()
        .says("subgraph e0[\"5% of erp.customers(id)\"]");
    project.write("thimble.yml", "by: rows\npercent: 7\n");
    project
        .thimble(&["plan"])
        .ok()
        .says("erp.orders  7% of the last 90 days; 2 tables go by it");
}

#[test]
fn a_large_project_fits_two_screens_and_a_pattern_lists_it_all() {
    let (mut sources, mut facts) = (String::new(), String::new());
    let naming =
        "{% macro generate_schema_name(custom, node) %}{{ custom or target.schema }}{% endmacro %}";
    let project = shop(&[("macros/naming.sql", naming)]);
    for n in 0..300 {
        sources += &format!("      - name: table_{n}\n");
        let rows = if n % 2 == 0 { n } else { 1_000_000 + n };
        facts += &format!("  erp.table_{n}: {{rows: {rows}}}\n");
        let config = if n % 3 == 0 {
            "{{ config(schema='reporting') }}"
        } else {
            ""
        };
        let sql = format!("{config} select * from {{{{ source('erp', 'table_{n}') }}}}");
        project.write(&format!("models/model_{n}.sql"), sql);
    }
    project.write("models/sources.yml", format!("{SOURCES}{sources}"));
    project.write(
        ".thimble/facts.yml",
        format!("version: 1\ntables:\n{facts}"),
    );
    let text = project
        .thimble_with(&[("COLUMNS", "80")], &["plan"])
        .ok()
        .says("the largest first\n  erp.table_299 ")
        .says("small (100 tables)")
        .says("feeds a place that may not be dev's own (100 tables)")
        .never_says("erp.table_151")
        .stdout;
    assert!(text.lines().count() <= 60, "{text}");
    assert!(
        text.lines().all(|line| line.chars().count() <= 80),
        "{text}"
    );
    project.thimble(&["plan", "*"]).ok().says("erp.table_151");
}

#[test]
fn a_gap_into_a_sample_is_named_with_its_model_and_fails_nothing() {
    let project = with_visits("v.at > o.ordered_on");
    project.thimble(&["init"]).ok().says("thins nearby");
    project
        .thimble(&["check"])
        .ok()
        .says("1 join may miss rows in dev")
        .says("erp.orders with erp.visits  models/nearby.sql:2")
        .says("thins nearby: no equality of columns pairs their rows");
    project
        .thimble(&["check", "--format", "github"])
        .ok()
        .says("::notice ")
        .says("thins nearby");
    let plan = project.plan();
    assert_eq!(plan["gaps"][0]["thinned"], true);
    assert_eq!(plan["thinned"][0]["models"], json!(["nearby"]));
    assert_eq!(
        plan["thinned"][0]["remedy"],
        "give erp.visits `role: whole`"
    );

    project.write("thimble.yml", "tables: {erp.visits: {role: whole}}");
    let plan = project.plan();
    assert_eq!(
        (&plan["gaps"][0]["thinned"], &plan["thinned"]),
        (&json!(false), &json!([]))
    );
}

#[test]
fn a_join_of_unknown_direction_says_so_and_holds_once_it_is_declared() {
    let project = with_visits("v.country = o.country");
    let join = |project: &Scratch| {
        let plan = project.plan();
        let mut joins = plan["joins"].as_array().unwrap().iter();
        let join = joins
            .find(|join| join["models"] == json!(["nearby"]))
            .unwrap();
        (join["holds"].clone(), join["basis"].clone())
    };
    assert_eq!(join(&project).0, false);
    project
        .thimble(&["plan"])
        .ok()
        .says("thins nearby: its direction is unknown")
        .says("run `dbt-thimble inspect --keys`, or declare it under `joins`");
    project
        .thimble(&["plan", "erp.visits"])
        .ok()
        .says("does not hold; direction unknown");
    project
        .thimble(&["plan", "--format", "mermaid"])
        .ok()
        .says("country (thinned)");

    project.write(
        "thimble.yml",
        "joins: [erp.orders(country) -> erp.visits(country)]",
    );
    assert_eq!(join(&project), (json!(true), json!("config")));
}

#[test]
fn one_table_gives_each_reason_for_a_row_and_settings_that_work() {
    let project = shop(&[]);
    let text = project
        .thimble(&["plan", "erp.orders"])
        .ok()
        .says("its customer_id is in the sample of erp.customers(id)")
        .says("or its customer_id is null, and it is among 5% of the rows")
        .says("holds; child and parent")
        .stdout;
    let effects = [
        (
            "keep more or less",
            "keeps",
            json!("30% of erp.customers(id), last 90 days"),
        ),
        (
            "go by another entity",
            "entity",
            json!("erp.orders(some_id)"),
        ),
        ("use another range", "range", json!("the last 30 days")),
        ("draw its own rows", "method", json!("tablesample")),
        ("read the real table", "role", json!("whole")),
    ];
    for (purpose, field, expected) in effects {
        let mut lines = text.lines();
        let setting = lines
            .find_map(|line| line.trim().strip_prefix(purpose))
            .unwrap();
        project.write("thimble.yml", setting.trim());
        assert_eq!(project.planned("erp.orders")[field], expected, "{setting}");
    }
}
