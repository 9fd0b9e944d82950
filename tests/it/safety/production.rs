//! Production never reads a sample, and sees none.

use super::CUSTOMERS;
use crate::shop::{ORDERS, sampled_shop, stocked_shop};
use crate::support::{PROFILES, Scratch};

#[test]
#[ignore = "needs an engine"]
fn a_target_that_production_may_use_reads_samples_only_when_asked() {
    let from_environment = "schema: \"{{ env_var('SCHEMA', 'dev') }}\"";
    let only_output: String = PROFILES
        .split_inclusive('\n')
        .filter(|line| !line.contains("prod:"))
        .collect();
    let named = |name: &str| {
        PROFILES
            .replace(" dev:", &format!(" {name}:"))
            .replace("target: dev", &format!("target: {name}"))
    };
    for (profiles, flags) in [
        (
            only_output.replace("schema: dev", from_environment),
            &[][..],
        ),
        (named("default"), &[]),
        (named("eu_prod"), &["--dev-target", "eu_prod"]),
    ] {
        let project = stocked_shop(&[("profiles.yml", &profiles)]);
        project
            .thimble(&[&["init"], flags].concat())
            .ok()
            .says("DBT_THIMBLE=on");
        project.build_samples();
        project.dbt(&["run"]).ok().never_says("sample");
        assert_eq!(project.count("dev.stg_orders"), ORDERS);
        assert_eq!(project.manifest()["sources"].as_object().unwrap().len(), 3);
        project
            .dbt_with(&[("DBT_THIMBLE", "on")], &["run"])
            .ok()
            .says("reads samples in place of 3");
        assert!(project.count("dev.stg_orders") < ORDERS / 10);
        project.thimble(&["check"]).ok();
    }
}

#[test]
#[ignore = "needs an engine"]
fn a_dev_run_says_once_that_it_reads_samples_and_production_cannot_opt_in() {
    let project = sampled_shop(&[]);
    assert_eq!(
        project
            .dbt(&["build"])
            .ok()
            .stdout
            .matches("reads samples")
            .count(),
        1
    );
    project
        .dbt_with(&[("DBT_THIMBLE", "on")], &["run", "--target", "prod"])
        .ok()
        .never_says("sample");
    assert_eq!(project.count("analytics.stg_customers"), CUSTOMERS);
    project
        .thimble(&["verify", "--target", "prod"])
        .ok()
        .says("Verified: 3 samples");
}

#[test]
#[ignore = "needs an engine"]
fn a_loop_over_the_sources_finds_each_table_once() {
    let all_orders = "-- depends_on: {{ source('erp', 'orders') }}
        {% for table in (graph.sources.values() if execute else []) if table.name == 'orders' %}
        select id from {{ table.relation_name }} {{ 'union all' if not loop.last }}{% endfor %}";
    let project = stocked_shop(&[("models/all_orders.sql", all_orders)]);
    project.init_leaving_alone("prod");
    assert_eq!(project.manifest()["sources"].as_object().unwrap().len(), 3);
    project.build_samples();
    project.dbt(&["run"]).ok();
    assert_eq!(project.count("dev.all_orders"), ORDERS);
}

#[test]
#[ignore = "needs an engine"]
fn a_project_that_installs_this_one_compiles_the_same_on_every_target() {
    let macros = "{% macro order_count() %}select count(*) as n from {{ source('erp', 'orders') }}{% endmacro %}";
    let project = stocked_shop(&[
        ("macros/count.sql", macros),
        ("models/n.sql", "{{ order_count() }}"),
    ]);
    let compiled = |target: &str| {
        let consumer = Scratch::new(&[("dbt_project.yml", "name: consumer\nprofile: shop\n")]);
        consumer.write("models/mine.sql", "{{ shop.order_count() }}");
        for (path, bytes) in project.tree() {
            consumer.write(&format!("dbt_packages/shop/{path}"), bytes);
        }
        consumer.compiled_sql(target)
    };
    let before = ["prod", "dev"].map(compiled);
    project.thimble(&["init"]).ok();
    let config = project.read("thimble.yml");
    for switch in ["macro", "inline", "override"] {
        project.write("thimble.yml", format!("{config}switch: {switch}\n"));
        project.thimble(&["sync"]).ok();
        assert_eq!(["prod", "dev"].map(compiled), before, "{switch}");
    }
}

#[test]
#[ignore = "needs an engine"]
fn a_variable_with_the_projects_name_does_not_break_a_macro() {
    let macros = "{% macro orders_of(shop) %}select * from {{ source('erp', 'orders') }} where id != {{ shop }}{% endmacro %}";
    let project = stocked_shop(&[
        ("macros/orders.sql", macros),
        ("models/n.sql", "{{ orders_of(1) }}"),
    ]);
    project.init_leaving_alone("prod");
    assert!(
        project
            .read("macros/orders.sql")
            .contains("{{ source_or_sample(")
    );
}
