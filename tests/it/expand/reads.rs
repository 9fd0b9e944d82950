//! Which tables and nodes a node reads, and where the calls stand.

use dbt_thimble::project::files::File;

use super::Fixture;

/// Each read of `name` as `table place`, with a `!` where the switch cannot be written.
fn reads(fixture: &Fixture, name: &str) -> Vec<String> {
    let reads = fixture.expansion(name).reads.into_iter();
    let mark = |switchable| if switchable { "" } else { " !" };
    reads
        .map(|read| {
            format!(
                "{} {}{}",
                fixture.project.tables[read.table].id(),
                read.location,
                mark(read.switchable)
            )
        })
        .collect()
}

#[test]
fn computed_names_and_untaken_branches_are_found() {
    let macros = "{% macro unused() %}{{ source('erp', 'customers') }}{% endmacro %}\n\
        {% macro outer() %}{{ adapter.dispatch('outer')() }}{% endmacro %}\n\
        {% macro default__outer() %}{{ source('web', 'events') }} {{ ref('other') }} {{ outer() }}{% endmacro %}";
    let model = "{% for s in ['erp', 'web'] %}{{ source(s, 'orders') }}{% endfor %}\n\
        {% if target.name == 'prod' %}{{ outer() }}{% endif %}";
    let fixture = Fixture::new(&[
        ("macros/m.sql", macros),
        ("models/m.sql", model),
        ("models/other.sql", ""),
    ]);
    let expected = [
        "erp.orders models/m.sql:1",
        "web.events macros/m.sql:3",
        "web.orders models/m.sql:1",
    ];
    assert_eq!(reads(&fixture, "m"), expected);
    assert_eq!(fixture.expansion("m").refs, [fixture.id("other")]);
}

#[test]
fn a_name_that_stays_unknown_means_every_table_it_could() {
    let fixture = Fixture::new(&[
        (
            "models/fails.sql",
            "{{ 1 | nonsense }}{{ source(s, 'orders') }}",
        ),
        (
            "models/open.sql",
            "select 1 from {{ source('web', env_var('TABLE')) }}",
        ),
    ]);
    assert_eq!(
        reads(&fixture, "fails"),
        [
            "erp.orders models/fails.sql:1",
            "web.orders models/fails.sql:1"
        ]
    );
    assert_eq!(
        reads(&fixture, "open"),
        [
            "web.events models/open.sql:1",
            "web.orders models/open.sql:1"
        ]
    );
}

#[test]
fn calls_outside_the_projects_sql_are_not_switchable() {
    let project = "name: shop\nvars:\n  taken: \"{{ source('erp', 'orders') }}\"\n  \
        untaken: \"{{ source('web', 'orders') }}\"\n";
    let model = "{{ var('taken') }}{% if false %}{{ var('untaken') }}{% endif %} {{ kit.events() }}\n\
        {{ builtins.source('erp', 'customers') }}";
    let fixture = Fixture::new(&[
        ("dbt_project.yml", project),
        ("dbt_packages/kit/dbt_project.yml", "name: kit"),
        (
            "dbt_packages/kit/macros/m.sql",
            "{% macro events() %}{{ source('web', 'events') }}{% endmacro %}",
        ),
        ("models/m.sql", model),
        (
            "models/py.py",
            "def model(dbt, session):\n    return dbt.source('erp', 'orders')",
        ),
        (
            "snapshots/s.yml",
            "snapshots:\n  - name: snap\n    relation: source('erp', 'orders')",
        ),
    ]);
    let expected = [
        "erp.customers models/m.sql:2 !",
        "erp.orders dbt_project.yml:3 !",
        "web.events dbt_packages/kit/macros/m.sql:1 !",
        "web.orders dbt_project.yml:4 !",
    ];
    assert_eq!(reads(&fixture, "m"), expected);
    assert_eq!(
        fixture.sql("m"),
        "<erp.orders> <web.events> <erp.customers>"
    );
    assert_eq!(reads(&fixture, "py"), ["erp.orders models/py.py:2 !"]);
    assert_eq!(reads(&fixture, "snap"), ["erp.orders snapshots/s.yml:3 !"]);
}

#[test]
fn every_form_of_the_switch_renders_alike_also_through_an_override() {
    let own = "{% macro source(a, b, bare=false) %}\n\
        {{ return(builtins.source(a, b).include(database=not bare) ~ ' /* own */') }}{% endmacro %}";
    let forms = [
        "source('erp', t, bare=true)",
        "source_or_sample('erp', t, bare=true) ~ sample_alias('erp', t)",
        "source('sample_erp', t) if use_samples() else source('erp', t)",
    ];
    for form in forms {
        let model = format!("{{% set t = 'orders' %}}\nfrom {{{{ {form} }}}}");
        let fixture = Fixture::new(&[("macros/source.sql", own), ("models/m.sql", &model)]);
        assert_eq!(fixture.sql("m"), "from <erp.orders> /* own */");
        assert_eq!(reads(&fixture, "m"), ["erp.orders models/m.sql:2"]);
    }
}

#[test]
fn a_ref_with_a_version_means_that_version_alone() {
    let fixture = Fixture::new(&[
        (
            "models/d.yml",
            "models: [{name: d, versions: [{v: 1}, {v: 2}]}]",
        ),
        ("models/d_v1.sql", ""),
        ("models/d_v2.sql", ""),
        ("models/m.sql", "{{ ref('d', v=1) }}"),
    ]);
    assert_eq!(
        fixture.expansion("m").refs,
        [fixture.project.node(None, "d", Some("1")).unwrap()]
    );
}

#[test]
fn a_file_outside_the_project_is_expanded_too() {
    let fixture = Fixture::new(&[]);
    let text = "{{ config(alias=this.name ~ '_x') }}from {{ source('erp', 'orders') }}".into();
    let expansion = fixture
        .expander()
        .text(&File {
            path: "models/own.sql".into(),
            writable: None,
            text,
        })
        .unwrap();
    assert_eq!(expansion.config["alias"], "own_x");
    assert_eq!(
        expansion.reads[0].table,
        fixture.project.table("erp", "orders").unwrap()
    );
}

#[test]
fn a_ref_to_another_project_never_finds_the_local_model() {
    let foreign_key = "models:\n  - name: m\n    columns:\n      - name: id\n        data_tests:
          - relationships: {to: \"ref('finance', 'staff')\", field: id}";
    let fixture = Fixture::new(&[
        ("models/staff.sql", "select 1 as id"),
        ("models/m.yml", foreign_key),
        (
            "models/m.sql",
            "{{ ref('finance', 'staff') }} {% if false %}{{ ref('finance', 'staff') }}{% endif %}",
        ),
        (
            "models/p.py",
            "def model(dbt, session):\n    return dbt.ref('finance', 'staff')",
        ),
        (
            "models/g.sql",
            "{{ graph.nodes['model.shop.m'].depends_on.nodes | length }}",
        ),
        (
            "models/own.sql",
            "{% if false %}{{ ref('shop', 'staff') }}{% endif %}",
        ),
    ]);
    assert_eq!(fixture.expansion("m").refs, []);
    assert_eq!(fixture.expansion("p").refs, []);
    assert_eq!(fixture.sql("g"), "0");
    assert!(fixture.project.relationships.is_empty());
    assert_eq!(fixture.expansion("own").refs, [fixture.id("staff")]);
}

#[test]
fn a_test_is_disabled_by_jinja_as_a_model_is() {
    let properties = "models:\n  - name: m\n    config: {enabled: \"{{ var('on', false) }}\"}
    columns: [{name: id, data_tests: [{unique: {config: {enabled: \"{{ var('on', false) }}\"}}}]}]";
    let fixture = Fixture::new(&[("models/m.sql", "select 1"), ("models/m.yml", properties)]);
    assert!(!fixture.expansion("m").enabled);
    assert!(fixture.project.unique_keys.is_empty());
}
