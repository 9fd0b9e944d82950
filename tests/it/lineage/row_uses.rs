//! What models group and filter source tables by.

use dbt_thimble::lineage::{DateBound, FilterTest, GroupingUse};

use super::on;

#[test]
fn groupings_are_traced_to_source_columns() {
    let traced = on("duckdb")
        .model("stg", "select a as x, b, c from <t>")
        .model("m", "select x, count(distinct b), max(n) from (select *, row_number() over (partition by c) as n from <stg>) group by 1")
        .trace();
    let found: Vec<_> = traced
        .lineage
        .groupings
        .iter()
        .map(|grouping| (grouping.value.sql.as_str(), grouping.by))
        .collect();
    assert_eq!(
        found,
        [
            ("a", GroupingUse::GroupBy),
            ("b", GroupingUse::CountDistinct),
            ("c", GroupingUse::Window)
        ]
    );
}

#[test]
fn filters_keep_their_literals_and_say_whether_every_row_passes() {
    let traced = on("duckdb")
        .model("stg", "select a as x, b as day, c, d from <t>")
        .model("m", "select case when d = 7 then 1 end from <stg> where x in ('p', 'q') and (day >= '2024-01-01' and c is not null)")
        .trace();
    let found: Vec<_> = traced
        .lineage
        .filters
        .iter()
        .map(|filter| {
            (
                filter.value.sql.as_str(),
                filter.test.clone(),
                filter.is_required,
            )
        })
        .collect();
    let days = DateBound {
        column: "b".into(),
        from: "2024-01-01".parse().ok(),
        ..DateBound::default()
    };
    let expected = [
        (
            "a",
            FilterTest::OneOf(vec!["'p'".into(), "'q'".into()]),
            true,
        ),
        ("b", FilterTest::Days(days), true),
        ("c", FilterTest::Other, true),
        ("d", FilterTest::OneOf(vec!["7".into()]), false),
    ];
    assert_eq!(found, expected);
}
