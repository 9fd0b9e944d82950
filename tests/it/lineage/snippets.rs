//! SQL that stands in `thimble.yml`, and samples that were written by hand.

use dbt_thimble::expand::Query;
use dbt_thimble::lineage::{date_bounds, expression, sample_shape};
use dbt_thimble::project::Relation;
use dbt_thimble::support::date_type::DateType;

use super::warehouse;

#[test]
fn spells_expressions_as_traced_keys() {
    let sql = |text| {
        expression(text, warehouse("postgres"))
            .map(|found| (found.sql, found.columns.join(","), found.bare))
    };
    assert_eq!(
        sql("Order_ID"),
        Some(("order_id".into(), "order_id".into(), true))
    );
    assert_eq!(
        sql("order"),
        Some(("\"order\"".into(), "order".into(), true))
    );
    assert_eq!(
        sql("Order Date"),
        Some(("\"Order Date\"".into(), "Order Date".into(), true))
    );
    assert_eq!(
        sql("LOWER(a)::TEXT || b"),
        Some(("(cast(lower(a) as text) || b)".into(), "a,b".into(), false))
    );
    for refused in [
        "",
        "1",
        "sum(a)",
        "(select 1)",
        "a; drop table b",
        "a) or (1",
    ] {
        assert_eq!(sql(refused), None, "{refused}");
    }
}

#[test]
fn keeps_the_text_of_an_expression_with_an_unknown_function() {
    let sql = |text| {
        expression(text, warehouse("bigquery")).map(|found| (found.sql, found.columns.join(",")))
    };
    for (text, expected, columns) in [
        (
            "My_Dataset.Parse_Day(raw_day)",
            "My_Dataset.Parse_Day(raw_day)",
            "raw_day",
        ),
        ("f(a, b.c)  || lower(a)", "(f(a, b.c)  || lower(a))", "a,b"),
        ("date_trunc(f(a), month)", "date_trunc(f(a), month)", "a"),
        ("f(a) -- why", "f(a)", "a"),
        ("f(a);", "f(a)", "a"),
    ] {
        assert_eq!(sql(text), Some((expected.into(), columns.into())));
    }
    for refused in [
        "f()",
        "f(max(a))",
        "f(a) over ()",
        "f(a, (select 1))",
        "f(a) in (select 1)",
        "count(*) + f(a)",
    ] {
        assert_eq!(sql(refused), None, "{refused}");
    }
}

#[test]
fn reads_date_bounds() {
    let bounds = |condition| {
        let day =
            |day: Option<jiff::civil::Date>| day.map(|day| day.to_string()).unwrap_or_default();
        let found = date_bounds(condition, warehouse("bigquery"))?
            .into_iter()
            .map(|bound| match bound.last_days {
                Some(days) => format!("{} last {days}", bound.column),
                None => format!("{} {}..{}", bound.column, day(bound.from), day(bound.to)),
            });
        Some(found.collect::<Vec<_>>().join(", "))
    };
    for (condition, expected) in [
        ("D = '2022-07-08'", "d 2022-07-08..2022-07-09"),
        (
            "d > date '2022-01-31' and (x = 1 and '2022-03-01' > d)",
            "d 2022-02-01..2022-03-01",
        ),
        (
            "date(t.d) between '2022-01-01' and cast('2022-01-31' as date)",
            "d 2022-01-01..2022-02-01",
        ),
        ("d in ('20220105', '20220102')", "d 2022-01-02..2022-01-06"),
        (
            "d < '2022-01-01 12:00:00' and e < '2022-01-01T00:00:00+02'",
            "d ..2022-01-02, e ..2022-01-01",
        ),
        ("parse_date('%Y%m%d', d) >= current_date - 30", "d last 30"),
        (
            "d >= date_sub(current_date(), interval 2 week)",
            "d last 14",
        ),
        ("d >= dateadd(day, -5, current_timestamp)", "d last 5"),
        ("d = '2022-01-01' or x", ""),
        ("d = '2022-13-45' and n = 20220101", ""),
    ] {
        assert_eq!(bounds(condition).as_deref(), Some(expected), "{condition}");
    }
    assert_eq!(bounds("d >="), None);
}

#[test]
fn describes_a_hand_written_sample() {
    let shape = |adapter, sql: &str| {
        sample_shape(
            &Query {
                sql: sql.into(),
                lines: vec![5, 6],
                ..Query::default()
            },
            warehouse(adapter),
        )
    };
    for (adapter, clause) in [
        ("bigquery", "tablesample system (10 percent)"),
        ("snowflake", "sample (10)"),
        ("duckdb", "using sample 10%"),
    ] {
        let found = shape(
            adapter,
            &format!("select *\nfrom thimble_table_3_ {clause}"),
        )
        .unwrap();
        assert_eq!((found.table, found.random, found.line), (3.into(), true, 6));
    }
    let sql = "with kept as (select id from thimble_node_7_ where seen > '2020-01-01'), own as (select * from thimble_table_1_)
               select own.* from kept join own using (id) where day = '2022-07-08'";
    let found = shape("duckdb", sql).unwrap();
    assert_eq!(
        (found.table, found.random, found.follows),
        (1.into(), false, vec![Relation::Node(7.into())])
    );
    assert_eq!(
        found
            .bounds
            .iter()
            .map(|bound| &*bound.column)
            .collect::<Vec<_>>(),
        ["day"]
    );
    assert_eq!(shape("duckdb", "select * from thimble_node_7_"), None);
}

#[test]
fn knows_date_types() {
    let kinds = [
        "DATE",
        "timestamp(6) with time zone",
        "TIMESTAMP_NTZ",
        "datetime",
        "time",
        "date[]",
        "daterange",
    ]
    .map(DateType::of);
    assert_eq!(
        kinds[..4],
        [
            DateType::Date,
            DateType::Timestamp,
            DateType::Timestamp,
            DateType::Datetime
        ]
        .map(Some)
    );
    assert_eq!(kinds[4..], [None; 3]);
}
