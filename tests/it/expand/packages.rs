//! Macros that look relations and columns up, or that stand in for `source()`.

use super::{Fixture, rendered};
use crate::shop::shop;

const FILL: &str = "{% macro fill(relation, names) %}
    {% set have = adapter.get_columns_in_relation(relation) | map(attribute='name') | map('lower') | list %}
    {% for name in names %}{{ ', ' if not loop.first }}{{ name if name in have else 'null' }} as {{ name }}{% endfor %}
{% endmacro %}";

#[test]
#[ignore = "needs an engine"]
fn a_column_that_a_macro_looks_for_is_there_unless_the_facts_say_otherwise() {
    let model =
        "select {{ fill(ref('stg_orders'), ['id', 'buyer_id']) }} from {{ ref('stg_orders') }}";
    let project = shop(&[("macros/fill.sql", FILL), ("models/m.sql", model)]);
    project
        .thimble(&["render", "m"])
        .ok()
        .says("id as id, buyer_id as buyer_id");
    let catalog = r#"{"sources": {"source.shop.erp.orders": {"metadata": {}, "columns": {"ID": {"type": "int", "index": 1}}}}}"#;
    project.write("target/catalog.json", catalog);
    project.thimble(&["inspect", "--catalog"]).ok();
    project
        .thimble(&["render", "m"])
        .ok()
        .says("id as id, null as buyer_id");

    // Documentation may leave columns out.
    let model = "{{ fill(source('erp', 'customers'), ['id', 'city']) }} {{ 'city' in ['id'] }}";
    let fixture = Fixture::new(&[("macros/fill.sql", FILL), ("models/m.sql", model)]);
    assert_eq!(fixture.sql("m"), "id as id, city as city False");
}

#[test]
fn a_union_macro_passes_columns_on() {
    let union = |table: &str| {
        rendered(&format!(
            "{{% set table = source('erp', '{table}') %}} select {{% for column in adapter.get_columns_in_relation(table) %}}
            {{{{ ',' if not loop.first }}}} cast({{{{ adapter.quote(column.name) }}}} as {{{{ column.data_type }}}}) as {{{{ column.quoted }}}}
            {{% endfor %}} from {{{{ table }}}}"
        ))
    };
    assert_eq!(union("orders"), "select * from <erp.orders>");
    assert_eq!(
        union("customers"),
        r#"select "id" as id , "email" as email from <erp.customers>"#
    );
}

#[test]
fn a_relation_that_is_put_together_is_the_table_of_that_name() {
    let found = |schema: &str| {
        rendered(&format!(
            "{{% set t = source('erp', 'orders') %}} {{{{ adapter.get_relation(t.database, {schema}, 'orders') }}}}"
        ))
    };
    assert_eq!(found("t.schema"), "<erp.orders>");
    assert_eq!(found("'web'"), "<web.orders>");
    assert_eq!(found("'archive'"), "thimble_unknown_orders");
}

#[test]
fn a_projects_own_source_macro_gives_the_table_however_it_spells_it() {
    for (body, expected) in [
        ("{% do builtins.source(a, b) %}raw.{{ b }}", "<erp.orders>"),
        ("`my-project`.{{ a }}.{{ b }}_v2", "<erp.orders>"),
        (
            "{{ return(builtins.source(a, b).replace_path(identifier=b ~ '_v2')) }}",
            "<erp.orders>",
        ),
        (
            "{{ return(api.Relation.create('lake', a, b)) }}",
            "<erp.orders>",
        ),
        (
            "(select * from raw.{{ b }} where not deleted)",
            "(select * from <erp.orders> where not deleted)",
        ),
    ] {
        let own = format!("{{% macro source(a, b) %}}{body}{{% endmacro %}}");
        let fixture = Fixture::new(&[
            ("macros/source.sql", &own),
            ("models/m.sql", "{{ source('erp', 'orders') }}"),
        ]);
        assert_eq!(fixture.sql("m"), expected, "{body}");
    }
}
