//! `render` prints the SQL that was read for one model.

use crate::support::{Scratch, erp};

const ORDERS: &str = "select {{ 'id' | upper }} from {{ source('erp', 'orders') }}";

fn shop(files: &[(&str, &str)]) -> Scratch {
    let base = [
        ("models/sources.yml", erp::SOURCES),
        ("models/stg_orders.sql", ORDERS),
    ];
    Scratch::new(&[&base, files].concat())
}

#[track_caller]
fn rendered(project: &Scratch, model: &str) -> String {
    project.thimble(&["render", model]).ok().stdout
}

#[test]
fn it_names_tables_and_models_before_and_after_init() {
    let sales = "select 'thimble_table_99_' from {{ ref('stg_orders') }} join {{ source('erp', 'lines') }} using (id)";
    let project = shop(&[("models/sales.sql", sales)]);
    let before = project.tree();
    let expected = "select 'thimble_table_99_' from stg_orders join erp.lines using (id)\n";
    assert_eq!(rendered(&project, "sales"), expected);
    assert_eq!(rendered(&project, "models/sales.sql"), expected);
    assert!(project.tree() == before);
    project.thimble(&["init"]).ok();
    assert_eq!(rendered(&project, "sales"), expected);
    assert_eq!(
        rendered(&project, "stg_orders"),
        "select ID from erp.orders\n"
    );
}

#[test]
fn it_needs_no_plan() {
    let project = shop(&[("thimble.yml", "tables: {erp.missing: {role: root}}")]);
    project.thimble(&["plan"]).fails(2);
    assert_eq!(
        rendered(&project, "stg_orders"),
        "select ID from erp.orders\n"
    );
}

#[test]
fn an_incremental_model_has_two_queries() {
    let sql = "{{ config(materialized='incremental') }}
select id from {{ ref('stg_orders') }}{% if is_incremental() %} where id > 5{% endif %}";
    assert_eq!(
        rendered(&shop(&[("models/latest.sql", sql)]), "latest"),
        "select id from stg_orders\n\n-- On an incremental run:\nselect id from stg_orders where id > 5\n"
    );
}

#[test]
fn versions_and_packages_are_told_apart() {
    let versions = "models: [{name: rates, latest_version: 2, versions: [{v: 1}, {v: 2}]}]";
    let project = shop(&[
        ("models/rates.yml", versions),
        ("models/rates_v1.sql", "select 1"),
        (
            "models/rates_v2.sql",
            "select 2 from {{ ref('rates', v=1) }}, {{ ref('finance', 'stg_orders') }}",
        ),
        ("dbt_packages/finance/dbt_project.yml", "name: finance\n"),
        ("dbt_packages/finance/models/stg_orders.sql", "select 3"),
    ]);
    assert_eq!(
        rendered(&project, "rates"),
        "select 2 from rates.v1, finance.stg_orders\n"
    );
    assert_eq!(rendered(&project, "rates.v1"), "select 1\n");
    assert_eq!(rendered(&project, "finance.stg_orders"), "select 3\n");
}

#[test]
fn it_says_why_there_is_no_sql() {
    let project = shop(&[
        (
            "models/broken.sql",
            "select {{ exceptions.raise_compiler_error('no rates') }}",
        ),
        ("models/off.sql", "select 1"),
        (
            "models/off.yml",
            "models: [{name: 'off', config: {enabled: false}}]",
        ),
        ("models/scores.py", "def model(dbt, session): pass"),
        ("seeds/regions.csv", "id\n1\n"),
    ]);
    for (model, reason) in [
        ("broken", "no rates"),
        ("off", "it is disabled"),
        ("scores", "it is a Python model"),
        ("regions", "it is a seed"),
        ("stg_ordres", "did you mean `stg_orders`?"),
    ] {
        let outcome = project.thimble(&["render", model]).fails(2).says(reason);
        assert_eq!(outcome.stdout, "");
    }
}
