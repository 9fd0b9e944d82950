//! One join in the syntax of each dialect, and beside syntax that does not parse.

use super::{joins, on};

const EXPECTED: [&str; 1] = ["a(k) -> b(id)"];

#[test]
fn reads_each_dialects_way_to_write_a_join() {
    for (adapter, sql) in [
        (
            "snowflake",
            "select 1 from identifier('<a>') a left join <b> b on a.k = b.id",
        ),
        (
            "snowflake",
            "select 1 from table('<a>') a left join <b> b on a.k = b.id",
        ),
        (
            "snowflake",
            "select 1 from <a> a asof join <b> b match_condition (a.t >= b.t) on a.k = b.id",
        ),
        (
            "duckdb",
            "select 1 from <a> a asof left join <b> b on a.k = b.id and a.t >= b.t",
        ),
        (
            "duckdb",
            "select 1 from (select k as id, t from <a>) a asof join <b> b using (id, t)",
        ),
        (
            "duckdb",
            "with x as (from <a>) from x join <b> b on x.k = b.id",
        ),
        ("duckdb", "select 1 from<a>a inner join<b>b on a.k = b.id"),
        ("duckdb", "select k from <a> intersect select id from <b>"),
        (
            "duckdb",
            "select 1 from <a> where k = (select id from <b> where name = 'x')",
        ),
        (
            "bigquery",
            "from <a> as a |> left join <b> as b on a.k = b.id |> select a.k",
        ),
        (
            "bigquery",
            "from <a> |> extend k as j |> where n > 1 |> as x |> join <b> as b on x.j = b.id",
        ),
        (
            "bigquery",
            "from <a> |> aggregate count(*) as n group by k |> rename k as j |> join <b> as b on j = b.id",
        ),
        (
            "bigquery",
            "select 1 from <a> a join (select as value array_agg(b limit 1)[offset(0)] from <b> b group by id) b on a.k = b.id",
        ),
        (
            "bigquery",
            "select 1 from (select struct(x.j, 1 as n) as s from (select k as j from <a>) x) a join <b> b on a.s.j = b.id",
        ),
    ] {
        let traced = on(adapter).model("m", sql).trace();
        assert_eq!(
            (traced.joins(), traced.gaps()),
            (vec![EXPECTED[0].to_owned()], vec![]),
            "{sql}"
        );
    }
}

#[test]
fn an_expression_that_does_not_parse_costs_only_itself() {
    for rows in [
        "select k, json_query(body, 'lax $.x' omit quotes) as x from <a>",
        "select distinct f(1 2 3) x, k from <a>",
        "select k from <a> where n between 1 and 2 and f(1 2 3) > 0 and open",
        "select k from <a> group by k, f(1 2 3) order by g(1 2) desc",
        "select k from (select k, case when f(1 2) then 1 end as x from <a>) y",
        "select a.k from <a> a cross join f(a.body 1 2) as y",
    ] {
        assert_eq!(
            joins(
                "trino",
                &format!("select 1 from ({rows}) a join <b> b on a.k = b.id")
            ),
            EXPECTED,
            "{rows}"
        );
    }
    let key = on("trino")
        .model(
            "m",
            "select 1 from (select f(1 2) as k from <a>) a join <b> b on a.k = b.id",
        )
        .trace();
    assert_eq!(
        (key.joins(), key.gaps()),
        (vec![], vec!["a ? b".to_owned()])
    );
}

#[test]
fn a_key_that_is_one_of_several_columns_joins_each() {
    for rows in [
        "select * from <a> unpivot (v for role in (j, k))",
        "select v from <a> a, unnest([a.j, a.k]) as v",
    ] {
        assert_eq!(
            joins(
                "bigquery",
                &format!("select 1 from ({rows}) a join <b> b on a.v = b.id")
            ),
            ["a(j) -> b(id)", "a(k) -> b(id)"],
            "{rows}"
        );
    }
}

#[test]
fn a_subquery_over_a_rows_own_array_is_a_key() {
    let key = "(select value.int_value from unnest(params) where key = 'User')";
    assert_eq!(
        joins(
            "bigquery",
            &format!("select 1 from (select {key} as k from <a>) a join <b> b on a.k = b.id")
        ),
        ["a((SELECT value.int_value FROM UNNEST(params) WHERE key = 'User')) -> b(id)"]
    );
}

#[test]
fn a_natural_join_is_traced_once_the_columns_are_known() {
    let traced = on("duckdb")
        .model("m", "select 1 from <a> natural left join <b>")
        .facts("{s.a: {columns: {id: int, k: int}}, s.b: {columns: {k: int, name: text}}}")
        .trace();
    assert_eq!(traced.joins(), ["a(k) -> b(k)"]);
}
