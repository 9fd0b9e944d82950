//! Where a query depends on a table's name or on its hidden columns.

use super::on;

/// No dialect parses this, however it is repaired.
const GARBLE: &str = "\n) ) select from where";

fn own_names(path: &str, sql: &str) -> Vec<(usize, bool)> {
    on("duckdb")
        .file(path, sql)
        .trace()
        .lineage
        .own_names
        .iter()
        .map(|own| (own.line, own.with_schema))
        .collect()
}

#[test]
fn finds_a_tables_own_name_in_parsed_and_unparsed_sql() {
    for ending in ["", GARBLE] {
        let found = |sql: &str| own_names("models/m.sql", &format!("{sql}{ending}"));
        assert_eq!(found("select orders.id\nfrom <orders>"), [(2, false)]);
        assert_eq!(found("select Orders.* from <orders>"), [(1, false)]);
        assert_eq!(
            found("select 1 from <orders> order by s.orders.id"),
            [(1, true)]
        );
        assert_eq!(found("select orders.id from <orders> as orders"), []);
        assert_eq!(
            found("with orders as (select * from <orders>) select orders.id from orders"),
            []
        );
    }
}

#[test]
fn finds_own_names_in_tests_and_analyses() {
    for path in ["tests/t.sql", "analyses/a.sql"] {
        assert_eq!(
            own_names(
                path,
                "select sum(orders.total) over (order by orders.day) from <orders>"
            ),
            [(1, false)]
        );
    }
}

#[test]
fn finds_pseudo_columns() {
    for (adapter, column, name) in [
        ("bigquery", "_table_suffix", "_table_suffix"),
        ("snowflake", "metadata$filename", "metadata$filename"),
        ("spark", "_metadata.file_path", "_metadata"),
        ("trino", "\"$path\"", "$path"),
        ("duckdb", "rowid", "rowid"),
        ("postgres", "ctid", "ctid"),
    ] {
        for ending in ["", GARBLE] {
            let traced = on(adapter)
                .model(
                    "m",
                    &format!("select *\nfrom <t> where {column} > '1'{ending}"),
                )
                .trace();
            let found: Vec<_> = traced
                .lineage
                .pseudo_columns
                .iter()
                .map(|found| (&*found.name, found.evidence.line))
                .collect();
            assert_eq!(found, [(name, Some(2))], "{adapter}");
        }
    }
    assert_eq!(
        on("bigquery")
            .model("m", "select rowid from <t>")
            .trace()
            .lineage
            .pseudo_columns,
        []
    );
}

#[test]
fn an_unparsed_model_is_unchecked_with_its_line() {
    let traced = on("duckdb")
        .model("m", &format!("select 1{GARBLE}"))
        .trace();
    assert!(
        traced.lineage.unchecked[0].1.contains("line 2"),
        "{:?}",
        traced.lineage.unchecked
    );
}

#[test]
fn the_reason_for_an_unparsed_model_is_one_short_line() {
    for text in ["word\n".repeat(500), "word ".repeat(500)] {
        let traced = on("trino").model("m", &format!("'{text}'")).trace();
        let reason = &traced.lineage.unchecked[0].1;
        assert!(
            reason.contains("'word") && reason.ends_with("..."),
            "{reason}"
        );
        assert!(reason.len() < 300 && !reason.contains('\n'), "{reason}");
    }
}

#[test]
fn finds_mentions_in_a_model_that_does_not_render() {
    let traced = |sql: &str| {
        let sql = format!("{{{{ exceptions.raise_compiler_error('no') }}}}{{# it's\n#}}\n{sql}");
        let found = on("bigquery")
            .table("orders", "")
            .model("m", &sql)
            .trace()
            .lineage;
        assert_eq!(found.unchecked.len(), 1);
        let own_names: Vec<_> = found.own_names.iter().map(|own| own.line).collect();
        (
            own_names,
            found
                .pseudo_columns
                .iter()
                .filter_map(|column| column.evidence.line)
                .collect::<Vec<_>>(),
        )
    };
    assert_eq!(
        traced("select orders.id {% if x -%}\n from <orders> {% endif %}"),
        (vec![4], vec![])
    );
    assert_eq!(
        traced("select orders.id from <orders> as orders\nwhere _TABLE_SUFFIX > '{{ x }}'"),
        (vec![], vec![4])
    );
    assert_eq!(
        traced("{% set t = source('s', 'orders') %}\nselect orders._TABLE_SUFFIX from {{ t }}"),
        (vec![3], vec![4])
    );
    assert_eq!(
        traced("select id {{ orders.id }} from <orders> -- _TABLE_SUFFIX"),
        (vec![], vec![])
    );
}
