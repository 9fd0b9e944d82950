//! The switch changes what is read, and nothing else.

use super::{CUSTOMERS, people};
use crate::shop::{ORDERS, sampled_shop, stocked_shop};

#[test]
#[ignore = "needs an engine"]
fn a_hook_that_writes_to_a_source_still_does() {
    let macros = "{% macro purge() %}delete from {{ source('erp', 'customers') }} where id % 4 = 0{% endmacro %}
        {% macro purge_by_variable() %}{% set table = source('erp', 'customers') %}
        {% do run_query('delete from ' ~ table ~ ' where id % 4 = 1') if execute %}{% endmacro %}";
    let hooks = people("pre_hook='{{ purge() }}', post_hook='{{ purge_by_variable() }}'");
    for switch in ["macro", "override"] {
        let config = format!("switch: {switch}\n");
        let project = sampled_shop(&[
            ("macros/purge.sql", macros),
            ("models/m.sql", &hooks),
            ("thimble.yml", &config),
        ]);
        assert!(
            project
                .read("macros/purge.sql")
                .contains("delete from {{ source(")
        );
        let sampled = project.count("sample_raw.sample_erp__customers");
        project.dbt(&["run"]).ok();
        assert_eq!(
            project.count("sample_raw.sample_erp__customers"),
            sampled,
            "{switch}"
        );
        assert_eq!(project.count("erp.customers"), CUSTOMERS / 2, "{switch}");
    }
}

#[test]
#[ignore = "needs an engine"]
fn a_source_that_is_the_projects_own_model_or_seed_is_read_as_it_is() {
    let own = "sources: [{name: own, schema: '{{ target.schema }}', tables: [{name: up}, {name: r, identifier: rates}]}]";
    let down = "-- depends_on: {{ ref('up') }} {{ ref('rates') }}
        select up.n * r.rate as n from {{ source('own', 'up') }} as up, {{ source('own', 'r') }} as r";
    let project = sampled_shop(&[
        ("models/own.yml", own),
        ("models/up.sql", "select 1 as n"),
        ("seeds/rates.csv", "rate\n2\n"),
        ("models/down.sql", down),
    ]);
    assert_eq!(project.read("models/down.sql"), down);
    project.write("models/up.sql", "select 100 as n");
    project.dbt(&["build"]).ok();
    assert_eq!(project.sql("from dev.down")[0]["n"], 200);
}

#[test]
#[ignore = "needs an engine"]
fn a_part_of_a_tables_name_stays_the_real_one() {
    let project = stocked_shop(&[
        (
            "models/labelled.sql",
            "select '{{ source('erp', 'orders').identifier }}' as origin from {{ source('erp', 'orders') }}",
        ),
        (
            "models/sibling.sql",
            "select * from {{ source('erp', 'orders')['schema'] }}.rates",
        ),
    ]);
    project.sql("create table erp.rates as select 1 as id");
    project.develop();
    assert_eq!(
        project.count("dev.labelled where origin = 'orders'"),
        project.count("dev.stg_orders")
    );
    assert_eq!(project.count("dev.sibling"), 1);
}

#[test]
#[ignore = "needs an engine"]
fn a_table_that_is_found_by_the_parts_of_its_name_is_not_lost() {
    let looked_up = "{% set found = adapter.get_relation(source('erp', 'customers').database, source('erp', 'customers').schema, 'customers') %}
        {% if found is not none %} select * from {{ found }} {% else %} select 1 as id limit 0 {% endif %}";
    for model in [
        looked_up,
        "select * from {{ source('erp', 'customers').schema }}.{{ source('erp', 'customers').identifier }}",
        "{% set table = source('erp', 'customers') %} select * from {{ table }} where '{{ table.name }}' = 'customers'",
    ] {
        let project = sampled_shop(&[("models/m.sql", model)]);
        project.dbt(&["run"]).ok();
        assert_eq!(
            (project.count("dev.m"), project.count("dev.stg_customers")),
            (CUSTOMERS, CUSTOMERS),
            "{model}"
        );
        assert!(project.count("dev.stg_orders") < ORDERS / 10);
    }
    // All parts together name the sample.
    let whole_name = "{% set table = source('erp', 'customers') %} select * from {{ table.schema }}.{{ table.identifier }}";
    let project = sampled_shop(&[("models/m.sql", whole_name)]);
    project.dbt(&["run"]).ok();
    assert!((1..2_000).contains(&project.count("dev.m")));
}
