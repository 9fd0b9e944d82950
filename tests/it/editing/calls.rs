//! Which calls are switched, which are left alone, and the three forms of the switch.

use super::*;

/// `@` stands where the name of a call of `erp.orders` does.
const SWITCHED: [&str; 11] = [
    "{% set orders = @('erp', 'orders') %}select * from {{ orders }}",
    "{% set query %}select * from {{ @('erp', 'orders') }}{% endset %}{{ query }}",
    "select * from {{ same(@(\"erp\", \"orders\")) }}",
    "select * from {{ same(relation=(@('erp', 'orders'))) }}",
    "select * from {{\n  @ (\n    'erp',\n    'orders',\n  )\n}}",
    "select * from ( {{- 'select * from ' }}{{-@('erp','orders')-}} )",
    "{% for name in ['orders'] %}select * from {{ @('erp', name) }}{% endfor %}",
    "select * from {{ @(*['erp', 'ord' ~ 'ers']) }}",
    "select * from {{ @('erp', 'orders').include(database=false) }}",
    "select * from {{ @('erp', 'orders') if true else 'nothing' }}",
    "select orders.id from {{ @('erp', 'orders') }}",
];
const HELPERS: &str = "\
{% macro same(relation) %}{{ return(relation) }}{% endmacro %}
{% macro my_source(a, b) %}'{{ a }}'{% endmacro %}
{% macro read_orders() %}select * from {{ @('erp', 'orders') }}{% endmacro %}
";
const LEFT_ALONE: &str = r#"{# {{ source('erp', 'orders') }} #}
-- source('erp', 'orders') {% raw %}{{ source('erp', 'orders') }}{% endraw %}
-- {{ "source('erp', 'orders')" }} {{ 'it\'s source("erp", "orders") \d+ \N{DIGIT ONE}' }}
-- {{ builtins.source('erp', 'orders') }} {{ source('erp', 'lines') }} {{ 1_000 }} {{ 99999999999999999999999999999999999999999 }}
select {{ my_source('erp', 'orders') }} as name
"#;

fn project_of_calls() -> Scratch {
    let project = shop(&[
        ("macros/helpers.sql", &HELPERS.replace('@', "source")),
        ("models/by_macro.sql", "{{ read_orders() }}"),
        ("models/left_alone.sql", LEFT_ALONE),
        (
            "thimble.yml",
            "whole_below: 0\ntables:\n  erp.lines: {role: whole}\n  erp.orders: {role: root}\n",
        ),
    ]);
    for (index, text) in SWITCHED.iter().enumerate() {
        project.write(&format!("models/m{index}.sql"), text.replace('@', "source"));
    }
    project
}

fn set_switch(project: &Scratch, form: &str) {
    let config = project.read("thimble.yml");
    let others = config.lines().filter(|line| !line.starts_with("switch:"));
    project.write(
        "thimble.yml",
        format!(
            "{}\nswitch: {form}\n",
            others.collect::<Vec<_>>().join("\n")
        ),
    );
}

#[test]
fn one_word_changes_in_each_call_and_nothing_else() {
    let project = project_of_calls();
    project.thimble(&["init"]).ok();
    for (index, text) in SWITCHED.iter().enumerate() {
        let switched = project
            .read(&format!("models/m{index}.sql"))
            .replace(" ~ sample_alias('erp', 'orders')", "");
        assert_eq!(switched, text.replace('@', "source_or_sample"));
    }
    assert_eq!(
        project.read("macros/helpers.sql"),
        HELPERS.replace('@', "shop.source_or_sample")
    );
    assert_eq!(project.read("models/left_alone.sql"), LEFT_ALONE);
}

#[test]
#[ignore = "needs an engine"]
fn every_form_reads_the_sample_in_dev_and_leaves_production_as_it_was() {
    let project = project_of_calls();
    project
        .sql("create schema erp; create table erp.orders as select range as id from range(100000)");
    let compiled = || {
        project.dbt(&["compile", "--target", "prod"]).ok();
        Scratch::copy_of(&project.path("target/compiled/shop/models")).tree()
    };
    let production = compiled();
    project.thimble(&["init"]).ok();
    project.dbt(&["run", "--target", "sample"]).ok();
    let kept = project.count("sample_raw.sample_erp__orders");
    assert!((1..100_000).contains(&kept));
    let models = (0..SWITCHED.len())
        .map(|index| format!("m{index}"))
        .chain(["by_macro".into()]);
    let all = models
        .map(|name| format!("select id from dev.{name}"))
        .collect::<Vec<_>>()
        .join(" union all ");
    for form in ["macro", "inline", "override"] {
        set_switch(&project, form);
        synced(&project);
        project.dbt(&["run"]).ok();
        assert_eq!(
            project.count(&format!("({all})")),
            kept * (SWITCHED.len() as u64 + 1),
            "{form}"
        );
        project.remove("target/compiled");
        assert!(compiled() == production, "{form} changes production");
    }
}

#[test]
fn sync_moves_between_any_two_forms_and_remove_leaves_each() {
    let in_form = |form: &str| {
        let project = project_of_calls();
        project.thimble(&["init"]).ok();
        set_switch(&project, form);
        project.thimble(&["sync"]).ok();
        project
    };
    let mut original = project_of_calls().tree();
    original.remove("thimble.yml");
    let forms = ["macro", "inline", "override"];
    let trees = forms.map(|form| in_form(form).tree());
    for from in forms {
        for (to, expected) in forms.iter().zip(&trees).filter(|(to, _)| **to != from) {
            let project = in_form(from);
            set_switch(&project, to);
            project.thimble(&["check"]).fails(1);
            synced(&project);
            assert_tree(&project, expected);
            assert_removes_to(&project, &original);
        }
    }
    let inline = "select * from {{ source('sample_erp', 'orders') if use_samples() else source('erp', 'orders') }}\n";
    assert_eq!(trees[1]["models/orders.sql"], inline.as_bytes());
    assert_eq!(trees[2]["models/orders.sql"], ORDERS.as_bytes());
}

#[test]
#[ignore = "needs an engine"]
fn keywords_reach_the_projects_own_source_macro() {
    let own = "{% macro source(source_name, table_name, note='') %}\
        {{ return(builtins.source(source_name, table_name) ~ note) }}{% endmacro %}";
    let model =
        "select * from {{ source(table_name='orders', source_name='erp', note=' as kept') }}";
    let (project, before) =
        initialised(&[("macros/source.sql", own), ("models/orders.sql", model)]);
    let compile = |target| {
        project
            .dbt(&["compile", "--select", "orders", "--target", target])
            .ok()
    };
    compile("prod").says(r#""erp"."orders" as kept"#);
    compile("dev").says("sample_erp__orders");
    assert_removes_to(&project, &before);
}

#[test]
fn the_inline_form_comes_out_of_any_expression() {
    for place in [
        "source('erp', 'orders', like=@)",
        "a is eq @",
        "a is not eq @",
        "a['b'](@)",
        "a()(@)",
        "not @",
        "a is @",
    ] {
        let model = format!(
            "{ORDERS}{{% if false %}}{{{{ {} }}}}{{% endif %}}",
            place.replace('@', "source('erp', 'orders')")
        );
        let (project, mut before) = initialised(&[
            ("thimble.yml", "switch: inline\n"),
            ("models/orders.sql", &model),
        ]);
        assert_settled(&project);
        before.remove("thimble.yml");
        assert_removes_to(&project, &before);
    }
}

#[test]
fn a_reformatted_switch_is_no_drift() {
    let (project, _) = initialised(&[("thimble.yml", "switch: inline\n")]);
    let formatted = project
        .read("models/orders.sql")
        .replace('\'', "\"")
        .replace(" if", "\n  if");
    project.write("models/orders.sql", formatted);
    assert_settled(&project);
    project.thimble(&["remove"]).ok();
    assert_eq!(
        project.read("models/orders.sql"),
        ORDERS.replace('\'', "\"")
    );
}

#[test]
fn the_users_own_choice_between_two_tables_is_not_taken_for_a_switch() {
    let (project, _) = initialised(&[]);
    let own =
        "select * from {{ source('erp', 'lines') if use_samples() else source('erp', 'orders') }}";
    project.write("models/own.sql", own);
    synced(&project);
    assert!(
        project
            .read("models/own.sql")
            .contains("('erp', 'lines') if use_samples() else")
    );
    project
        .thimble(&["remove"])
        .fails(1)
        .says("models/own.sql:1");
    project.thimble(&["remove", "--force"]).ok();
    assert_eq!(project.read("models/own.sql"), own);
}
