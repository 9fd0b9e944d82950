//! Where dbt builds a node.

use serde_json::Value as Json;

use super::Fixture;

fn name(fixture: &Fixture, node: &str) -> Result<String, String> {
    let name = fixture
        .expander()
        .relation_name(&(&fixture.project.nodes[fixture.id(node)]).into())?;
    Ok([&name.database, &name.schema, &name.identifier]
        .map(|part| part.known().unwrap())
        .join("."))
}

fn with_schema_macro(body: &str) -> Result<String, String> {
    let macros = format!("{{% macro generate_schema_name(custom, node) %}}{body}{{% endmacro %}}");
    name(
        &Fixture::new(&[("macros/m.sql", &macros), ("models/m.sql", "")]),
        "m",
    )
}

#[test]
#[ignore = "needs an engine"]
fn names_are_those_of_real_dbt() {
    let project = "name: shop\nprofile: shop\nvars: {suffix: root}\nmodels:\n  shop:\n    marts:\n      \
        +schema: \"{{ target.name }}_marts\"\n      +tags: [gold]\n      +meta: {team: ops}\n  kit: {+schema: kit}\n";
    let own = "{% macro generate_schema_name(custom, node) %}\n\
          {% if '__' in node.name %}{{ node.name.split('__')[0] }}_{{ node.fqn[1:-1] | join('_') }}\n\
          {% elif custom %}{{ custom }}_{{ node.tags | join }}_{{ node.config.meta.get('team', var('suffix')) }}\n\
          {% else %}{{ generate_schema_name_for_env(custom, node) }}{% endif %}\n\
        {% endmacro %}\n\
        {% macro default__generate_alias_name(custom, node) %}\n\
          {{ node.resource_type }}_{{ dbt.default__generate_alias_name(custom, node) | trim }}_\
          {{ node.path | replace('/', '_') | replace('.', '_') }}_{{ node.config.materialized }}\n\
        {% endmacro %}";
    let snapshots = "snapshots:\n  - name: snap\n    relation: ref('plain')\n    \
        config: {target_schema: history, unique_key: id, strategy: check, check_cols: all}";
    let block = "{% snapshot block %}{{ config(unique_key='id', strategy='check', check_cols='all') }}{% endsnapshot %}";
    let files = [
        ("dbt_project.yml", project),
        (
            "dbt_packages/kit/dbt_project.yml",
            "name: kit\nvars: {suffix: kit}",
        ),
        ("dbt_packages/kit/models/packaged.sql", "select 1"),
        ("models/plain.sql", "select 1"),
        ("models/marts/sales.sql", "select 1"),
        ("models/marts/deep/erp__orders.sql", "select 1"),
        ("models/d_v2.sql", "select 1"),
        (
            "models/d.yml",
            "models: [{name: d, versions: [{v: 2}]}, {name: sales, config: {alias: s, database: other}}]",
        ),
        ("snapshots/old/s.yml", snapshots),
        ("snapshots/old/blocks.sql", block),
        ("macros/names.sql", own),
    ];
    for fixture in [
        Fixture::new(&files[..files.len() - 1]),
        Fixture::new(&files),
    ] {
        fixture.scratch.dbt(&["parse"]).ok();
        let manifest: Json =
            serde_json::from_str(&fixture.scratch.read("target/manifest.json")).unwrap();
        let nodes = manifest["nodes"].as_object().unwrap();
        assert_eq!(nodes.len(), 7);
        for node in nodes.values() {
            let text = |key: &str| node[key].as_str().unwrap();
            assert_eq!(
                name(&fixture, text("name")),
                Ok(["database", "schema", "alias"].map(text).join("."))
            );
        }
    }
}

#[test]
fn only_bigquery_takes_its_own_words_for_the_parts() {
    let files = [
        (
            "dbt_project.yml",
            "name: shop\nmodels: {+dataset: d, +project: p}",
        ),
        ("models/m.sql", ""),
    ];
    assert_eq!(
        name(&Fixture::on("bigquery", &files), "m").unwrap(),
        "p.dev_d.m"
    );
    assert_eq!(
        name(&Fixture::on("duckdb", &files), "m").unwrap(),
        "warehouse.dev.m"
    );
}

#[test]
fn a_name_is_never_guessed() {
    let cases = [
        (
            "{{ kit.schema_for(node) }}",
            "`kit.schema_for` is not defined",
        ),
        (
            "{{ exceptions.raise_compiler_error('set a schema') }}",
            "set a schema",
        ),
        ("{{ env_var('USER') | upper }}", "environment variable"),
        (
            "{{ 'a' if env_var('CI') == 'true' else 'b' }}",
            "environment variable",
        ),
        ("{{ env_var('USER')[:3] }}", "environment variable"),
        (
            "{{ {'a': 'b'}.get(env_var('USER'), 'c') }}",
            "environment variable",
        ),
        ("{{ target.user }}", "`user` is only known to dbt"),
        ("{{ var('unset') }}", "`unset` has no value"),
        (
            "{{ modules.datetime.date.today() }}",
            "only known when dbt runs",
        ),
        ("{{ run_query('select 1') }}", "warehouse"),
    ];
    for (body, reason) in cases {
        let error = with_schema_macro(body).expect_err(body);
        assert!(error.contains(reason), "{body}: {error}");
    }
    let files = [
        (
            "dbt_project.yml",
            "name: shop\nmodels: {+schema: \"{{ var('unset') }}\"}",
        ),
        ("models/m.sql", ""),
    ];
    assert!(name(&Fixture::new(&files), "m").is_err());
}

#[test]
fn a_variable_that_another_target_needs_does_not_matter() {
    let body = "{% set user = env_var('USER') %}{{ user if target.name == 'own' else 'shared' }}";
    assert_eq!(with_schema_macro(body).unwrap(), "warehouse.shared.m");
}

#[test]
fn a_naming_macro_may_call_dbts_own_and_look_at_the_profiles_name() {
    let schema = |body| with_schema_macro(body).unwrap();
    assert_eq!(
        schema("{{ default__generate_schema_name('x', node) }}"),
        "warehouse.dev_x.m"
    );
    assert_eq!(
        schema("{{ dbt.default__generate_schema_name(custom, node) }}"),
        "warehouse.dev.m"
    );
    assert_eq!(
        schema("{{ 'ci' if target.profile_name == 'robots' else target.profile_name }}"),
        "warehouse.shop.m"
    );
}
