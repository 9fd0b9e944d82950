//! The arms of an `if` that other variables and other targets take.

use dbt_thimble::expand::Arm;

use super::Fixture;
use crate::shop::shop;

#[track_caller]
fn arms(model: &str) -> Vec<String> {
    Fixture::new(&[("models/m.sql", model)]).queries("m")
}

#[test]
fn each_way_to_test_a_variable_or_the_target_gives_the_other_arm() {
    for condition in [
        "var('full', false)",
        "not var('lean', true)",
        "not var('label', 'x')",
        "var('mode', 'lean') == 'full'",
        "var('mode', 'LEAN') | lower != 'lean'",
        "var('mode', 'lean') in ('full', 'all')",
        "'refunds' in var('features', ['orders'])",
        "var('days', 3) > 30",
        "var('schemas', []) | length > 0",
        "var('since', none) is not none",
        "var('since', 1) is none",
        "env_var('FULL', 'false') == 'true'",
        "env_var('DAYS', '3') | int > 30",
        "target.name == 'prod'",
        "target.name not in ['dev', 'ci']",
        "target.schema.startswith('ci_')",
        "'prod' in target['name']",
        "var('a', false) and var('b', false)",
    ] {
        let model =
            format!("{{% set on = {condition} %}} select {{{{ 'other' if on else 'own' }}}}");
        assert_eq!(arms(&model), ["select own", "select other"], "{condition}");
    }
}

#[test]
fn every_if_on_one_variable_falls_the_same_way() {
    let model =
        "{% if var('v', 'a') == 'a' %}A{% elif var('v', 'a') == 'b' %}B{% else %}C{% endif %}
        {% if var('v', 'a') != 'b' %}not b{% endif %}";
    assert_eq!(arms(model), ["A not b", "C not b", "B"]);
}

#[test]
fn an_arm_that_no_run_takes_or_that_joins_nothing_new_is_left_out() {
    for model in [
        "select {{ 'a' if target.type == 'duckdb' else 'b' }}",
        "select a limit {{ 10 if target.name == 'dev' else 1000 }}",
        "select a from x {% if var('all', true) %} join y on x.id = y.id {% endif %}",
        "select {{ var('live', true) }} {% if true %}{% endif %}",
        "select {{ dbt_utils.generate_surrogate_key(['a']) }}",
        "select 1 {% for name in ['id', 'no'] if name == var('key', 'id') %}, {{ name }}{% endfor %}",
        "select 1 {% if var('more', []) %}, {{ var('more')[0] }}{% endif %}",
        "{{ config(enabled=var('on', true)) }} select {{ 'a' if var('on', true) else 'b' }}",
    ] {
        assert_eq!(arms(model).len(), 1, "{model}");
    }
}

#[test]
fn a_join_that_loses_an_equality_is_another_arm() {
    let model =
        "from x join y on x.id = y.id {% if var('tenants', true) %} and x.t = y.t {% endif %}";
    assert_eq!(arms(model)[1], "from x join y on x.id = y.id");
}

#[test]
fn the_config_comes_from_the_real_arm() {
    let model =
        "{% if var('full', false) %}{{ config(schema='big', post_hook='drop table x') }} select b
        {% elif is_incremental() %} select c {% else %} select a {% endif %}";
    let expansion = Fixture::new(&[("models/m.sql", model)]).expansion("m");
    assert!(expansion.enabled && expansion.config.is_empty());
    let arms: Vec<_> = expansion
        .queries
        .into_iter()
        .map(|query| query.arm)
        .collect();
    assert_eq!(
        arms,
        [
            Arm::Full,
            Arm::Incremental,
            Arm::Other("var('full') is True".into())
        ]
    );
}

#[test]
fn many_ifs_take_few_renders_and_each_arm_is_in_one() {
    let model = "select 0 {% for n in range(40) %}{% if var('v' ~ n, false) %}, c{{ n }}_{% endif %}{% endfor %}";
    let queries = arms(model);
    assert_eq!(queries.len(), 17);
    assert!((0..40).all(|n| queries.iter().any(|sql| sql.contains(&format!("c{n}_")))));
}

#[test]
fn a_computed_source_in_an_arm_not_taken_is_read() {
    let read = |condition: &str| -> Vec<String> {
        let model = format!(
            "select 1 {{% if {condition} %}} from {{{{ source('web', 'ev' ~ 'ents') }}}} {{% endif %}}"
        );
        let fixture = Fixture::new(&[("models/m.sql", &model)]);
        let reads = fixture.expansion("m").reads;
        reads
            .iter()
            .map(|read| fixture.project.tables[read.table].id())
            .collect()
    };
    assert_eq!(read("var('web', false)"), ["web.events"]);
    assert_eq!(read("flags.FULL_REFRESH"), ["web.events", "web.orders"]);
}

#[test]
fn a_join_in_another_arm_is_found() {
    let model = "select o.id from {{ source('erp', 'orders') }} as o
        {% if var('full', false) %} join {{ source('erp', 'customers') }} as c on o.buyer_id = c.id {% endif %}";
    let project = shop(&[("models/sales.sql", model)]);
    project
        .thimble(&["plan"])
        .ok()
        .says("erp.orders(buyer_id) -> erp.customers(id)");
    project
        .thimble(&["render", "sales"])
        .ok()
        .says("-- If var('full') is True:");
}

#[test]
fn a_key_from_a_query_is_opaque() {
    let model = "{% set keys = run_query('select 1').columns[0].values() if execute else [] %}
        select 1 from a {% for key in keys %} join b on b.id = a.{{ key }} {% endfor %}";
    assert_eq!(
        arms(model),
        ["select 1 from a join b on b.id = a.thimble_opaque"]
    );
}
