//! Each form of the switch: production compiles the same SQL, and dev reads samples wherever the call sits.

use crate::shop::{ORDERS, sampled_shop, stocked_shop};
use crate::support::{PROJECT, Run, engine};

const READERS: [(&str, &str); 8] = [
    (
        "models/in_set.sql",
        "{% set orders = source(\"erp\", \"orders\") %}select id from {{ orders }} -- {{ orders.identifier is string }}",
    ),
    (
        "models/in_argument.sql",
        "{{ all_of(source('erp', 'orders')) }}",
    ),
    ("models/in_macro.sql", "{{ all_orders() }}"),
    (
        "models/over_lines.sql",
        "select id from \n{{- ' ' }}{{-\n  source (\n    'erp',\n    'orders',\n  )\n-}}\n",
    ),
    (
        "models/computed.sql",
        "{% for name in ['ord'] %}select id from {{ source('erp', name ~ 'ers') }}{% endfor %}",
    ),
    (
        "models/own_name.sql",
        "select orders.id from {{ source('erp', 'orders') }}\nwhere orders.id >= 0",
    ),
    (
        "models/in_branch.sql",
        "{% if var('other', false) %}select 1 as id{% else %}select id from {{ source('erp', 'orders').render() }}{% endif %}",
    ),
    (
        "macros/own.sql",
        "{% macro all_of(relation) %}select id from {{ relation }}{% endmacro %}\n{% macro all_orders() %}select id from {{ source('erp', 'orders') }}{% endmacro %}",
    ),
];

const UNIT_TEST: &str = "
unit_tests:
  - name: passes_orders_on
    model: in_set
    given: [{input: \"source('erp', 'orders')\", rows: [{id: 7}]}]
    expect: {rows: [{id: 7}]}
";

#[test]
#[ignore = "needs an engine"]
fn every_form_reads_samples_in_dev_and_changes_nothing_else() {
    let project = stocked_shop(&[&READERS[..], &[("models/unit.yml", UNIT_TEST)]].concat());
    let production = project.compiled_sql("prod");
    let lineage = || {
        project
            .dbt(&["ls", "--quiet", "--select", "source:erp.orders+"])
            .ok()
            .stdout
    };
    let before = lineage();
    project.thimble(&["init"]).ok();
    project.build_samples();
    let kept = project.count("sample_raw.sample_erp__orders");
    let config = project.read("thimble.yml");
    for switch in ["inline", "override", "macro"] {
        project.write("thimble.yml", format!("{config}switch: {switch}\n"));
        project.thimble(&["sync"]).ok();
        assert_eq!(project.compiled_sql("prod"), production, "{switch}");
        assert_eq!(lineage(), before, "{switch}");
        project.dbt(&["build", "--warn-error"]).ok();
        let models = READERS
            .iter()
            .filter_map(|(path, _)| path.strip_prefix("models/")?.strip_suffix(".sql"));
        let counts: Vec<_> = models
            .map(|model| format!("select '{model}' as model, count(*) as n from dev.{model}"))
            .collect();
        let wrong = project.sql(&format!(
            "from ({}) where n != {kept}",
            counts.join(" union all ")
        ));
        assert!(wrong.is_empty(), "{switch}: {wrong:?}");
    }
}

#[test]
#[ignore = "needs an engine"]
fn thimble_off_reads_real_data_for_one_run_with_partial_parsing() {
    let project = sampled_shop(&[]);
    for (value, is_real) in [("", false), ("off", true), ("", false)] {
        let variables = [("THIMBLE", value)];
        project
            .dbt_with(
                if is_real { &variables } else { &[] },
                &["run", "--partial-parse"],
            )
            .ok();
        assert_eq!(project.count("dev.stg_orders") == ORDERS, is_real);
    }
}

#[test]
#[ignore = "needs an engine"]
fn a_projects_own_source_macro_keeps_its_extra_arguments() {
    let own = "{% macro source(source_name, table_name, schema=none) %}
        {% set found = builtins.source(source_name, table_name) %}{{ return(found.replace_path(schema=schema) if schema else found) }}
    {% endmacro %}";
    let project = stocked_shop(&[
        ("macros/source.sql", own),
        (
            "models/extra.sql",
            "select * from {{ source('erp', 'orders', schema='ERP') }}",
        ),
    ]);
    project.init_leaving_alone("prod");
    project.build_samples();
    project.dbt(&["run", "--warn-error"]).ok();
    assert!(project.count("dev.extra") < ORDERS / 10);
    project.write(
        "thimble.yml",
        project.read("thimble.yml") + "switch: override\n",
    );
    project
        .thimble(&["sync"])
        .fails(2)
        .says("macros/source.sql:1")
        .says("switch: macro");
}

#[test]
#[ignore = "needs an engine"]
fn packages_and_variables_keep_a_table_whole_until_the_override_reaches_them() {
    let settings = format!("{PROJECT}vars:\n  people: \"{{{{ source('erp', 'customers') }}}}\"\n");
    let in_package = "select * from {{ source('tickets', 'cases') }}";
    let project = stocked_shop(&[
        ("dbt_project.yml", &settings),
        ("models/by_var.sql", "select * from {{ var('people') }}"),
        (
            "packages.yml",
            "packages: [{local: dbt_packages/helpdesk}]\n",
        ),
        ("dbt_packages/helpdesk/dbt_project.yml", "name: helpdesk\n"),
        (
            "dbt_packages/helpdesk/models/sources.yml",
            "sources:\n  - name: tickets\n    tables: [{name: cases}]\n",
        ),
        ("dbt_packages/helpdesk/models/cases.sql", in_package),
    ]);
    project.sql("create schema tickets; create table tickets.cases as from range(50000)");
    project.write("thimble.yml", "switch: macro\n");
    project.init_leaving_alone("prod");
    assert_eq!(
        project.roles(),
        "erp.customers=whole erp.lines=follows erp.orders=root tickets.cases=whole"
    );
    project
        .thimble(&["plan"])
        .ok()
        .says("switch: override")
        .says("dbt_packages/helpdesk/models/cases.sql:1");

    project.write(
        "thimble.yml",
        project
            .read("thimble.yml")
            .replace("switch: macro", "switch: override"),
    );
    project.thimble(&["sync"]).ok();
    project.build_samples();
    project.dbt(&["build", "--warn-error"]).ok();
    assert!(project.count("dev.cases") < 10_000 && project.count("dev.by_var") < 1_200);
    assert_eq!(
        project.read("dbt_packages/helpdesk/models/cases.sql"),
        in_package
    );
}

#[test]
#[ignore = "needs an engine"]
fn sqlfluff_passes_with_the_setting_that_init_prints() {
    let project = stocked_shop(&[(
        ".sqlfluff",
        "[sqlfluff]\ndialect = duckdb\nexclude_rules = AM04, AM05, LT09, ST09\n",
    )]);
    let lint = || {
        project
            .command(engine("tools", "sqlfluff"))
            .args(["lint", "models", "tests", "macros"])
            .run()
    };
    let printed = project.thimble(&["init"]).ok().says(".sqlfluff").stdout;
    lint().fails(1);
    let setting = printed
        .lines()
        .skip_while(|line| !line.contains("[sqlfluff:"))
        .take(2)
        .map(|line| format!("{}\n", line.trim()));
    project.write(
        ".sqlfluff",
        project.read(".sqlfluff") + &setting.collect::<String>(),
    );
    lint().ok();
}
