//! The merge of dbt's config, held against dbt's manifest.

use dbt_thimble::expand::Expander;
use dbt_thimble::jinja::settings::Target;
use dbt_thimble::project::files::Snapshot;
use dbt_thimble::project::{Config, Project, hooks};
use serde_json::{Value as Json, json};

use crate::support::Scratch;

const SETTINGS: &str = "
name: shop
profile: shop
models:
  +tags: everywhere
  +post-hook: select 1
  +grants: {select: [a], insert: [a]}
  shop:
    +meta: {team: ops, tier: 1}
    +schema: first
    marts:
      +tags: [published]
      post-hook: [select 2, {sql: select 3, transaction: false}]
      +grants: {+select: [b]}
      +docs: {show: false}
  kit: {+schema: imposed, +tags: [imposed], +pre_hook: select 7, +meta: {tier: 9}}
snapshots: {shop: {+tags: [history], +target_schema: old}}
sources:
  +meta: {owner: all}
  shop:
    raw:
      erp:
        +meta: {contains_pii: true}
        +event_time: loaded
        orders: {+event_time: placed}
";

const PROPERTIES: &str = "
models:
  - name: sales
    config: {tags: daily, meta: {tier: 2}, post_hook: select 4, schema: second, grants: {insert: [c]}, docs: {node_color: red}}
sources:
  - name: erp
    config: {meta: {system: erp}, tags: [erp]}
    tables: [{name: orders, meta: {owner: sales}, tags: [big]}, {name: lines, config: {event_time: shipped}}]
";

/// What matters of a config, in one shape for ours and for dbt's. `hook` is how it spells `_hook`.
fn shown(config: &Config, hook: &str) -> Json {
    let get = |key: &str| config.get(key).cloned().unwrap_or_default();
    let mut tags: Vec<String> = serde_json::from_value(get("tags")).unwrap_or_default();
    tags.sort();
    let hooks =
        ["pre", "post"].map(|when| hooks(config, &format!("{when}{hook}")).collect::<Vec<_>>());
    let [meta, grants] =
        ["meta", "grants"].map(|key| get(key).as_object().cloned().unwrap_or_default());
    let docs = [
        get("docs")["show"] == false,
        get("docs")["node_color"] == "red",
    ];
    json!([
        tags,
        hooks,
        meta,
        grants,
        docs,
        get("schema"),
        get("target_schema"),
        get("event_time")
    ])
}

#[test]
#[ignore = "needs an engine"]
fn config_is_merged_as_dbt_merges_it() {
    let calls = "{{ config(tags=['own'], post_hook='select 5', meta={'own': 1}, grants={'+select': ['d']}) }}
        {{ config(tags='again', pre_hook=['select 6'], schema='third') }} select 1";
    let scratch = Scratch::new(&[
        ("dbt_project.yml", SETTINGS),
        ("models/raw/properties.yml", PROPERTIES),
        ("models/marts/sales.sql", calls),
        ("models/plain.sql", "select 1"),
        (
            "snapshots/s.sql",
            "{% snapshot s %}{{ config(tags='s', unique_key='id', strategy='check', check_cols='all') }}{% endsnapshot %}",
        ),
        (
            "dbt_packages/kit/dbt_project.yml",
            "name: kit\nmodels: {kit: {+tags: kit, +schema: kit, +meta: {tier: 3, kit: 1}}}",
        ),
        ("dbt_packages/kit/models/packaged.sql", calls),
    ]);
    scratch.dbt(&["parse"]).ok();
    let manifest = scratch.manifest();
    let [name, adapter, database, schema] = ["dev", "duckdb", "warehouse", "dev"].map(String::from);
    let target = Target {
        name,
        adapter,
        database: database.into(),
        schema: schema.into(),
    };
    let project =
        Project::load(&Snapshot::read(&scratch.root).unwrap(), &target, |_| false).unwrap();
    let expansions = Expander::new(&project, &target).all().unwrap();

    let nodes = project
        .nodes
        .iter()
        .zip(&expansions)
        .map(|(node, expansion)| ("nodes", &node.name, &expansion.config));
    let all: Vec<_> = nodes
        .chain(
            project
                .tables
                .iter()
                .map(|table| ("sources", &table.name, &table.config)),
        )
        .collect();
    assert_eq!(all.len(), 6);
    for (section, name, ours) in all {
        let theirs = manifest[section]
            .as_object()
            .unwrap()
            .values()
            .find(|node| node["name"] == **name)
            .unwrap();
        assert_eq!(
            shown(ours, "_hook"),
            shown(theirs["config"].as_object().unwrap(), "-hook"),
            "{name}"
        );
    }
}
