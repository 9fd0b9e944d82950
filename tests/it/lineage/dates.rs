//! Which date each table gets, and how it is written.

use super::{NONE, on};

fn dates(adapter: &'static str, sql: &str) -> Vec<String> {
    on(adapter).model("m", sql).trace().dates()
}

#[test]
fn ranks_by_origin() {
    let traced = on("bigquery")
        .table("t", "config: {event_time: a}, loaded_at_field: d, columns: [{name: e, data_type: DATETIME}]")
        .facts("s.t: {partition: {column: b}}")
        .model("stg", "select c as day, e from <t>")
        .model("m", "{{ config(partition_by={'field': 'day', 'data_type': 'timestamp'}) }} select * from <stg>")
        .trace();
    assert_eq!(
        traced.dates(),
        [
            "t: a EventTime",
            "t: b Partition",
            "t: c Model Timestamp",
            "t: d LoadedAt",
            "t: e Typed Datetime"
        ]
    );
}

#[test]
fn ranks_by_name_and_leaves_out_what_is_no_event() {
    let sql = "select updated_at::date, birth_date::date, seen::date, valid_to::date, created_at::date, end_date::date from <t>";
    assert_eq!(
        dates("duckdb", sql),
        [
            "t: created_at Typed",
            "t: seen Typed",
            "t: updated_at Typed"
        ]
    );
    assert_eq!(
        on("duckdb")
            .table("t", "config: {event_time: end_date}")
            .trace()
            .dates(),
        ["t: end_date EventTime"]
    );
}

#[test]
fn the_way_a_model_uses_a_column_shows_a_date() {
    for (adapter, usage) in [
        ("duckdb", "date_trunc('day', x)"),
        ("duckdb", "x >= '2020-01-01'"),
        ("duckdb", "x > current_date - 7"),
        ("duckdb", "x + interval 1 day"),
        ("duckdb", "extract(year from x)"),
        ("bigquery", "date_diff(current_date(), x, day)"),
        ("bigquery", "timestamp_trunc(timestamp(x), hour)"),
        ("snowflake", "datediff(day, x, current_date)"),
    ] {
        assert_eq!(
            dates(adapter, &format!("select {usage} as y from <t>")),
            ["t: x Typed"],
            "{usage}"
        );
    }
}

#[test]
fn text_and_epochs_keep_their_parser() {
    assert_eq!(
        dates("bigquery", "select date(timestamp_micros(x)) from <t>"),
        ["t: timestamp_micros(x) Typed Timestamp"]
    );
    let parsed = "{{ config(partition_by={'field': 'day'}) }} select parse_date('%Y%m%d', x) as day from <t>";
    assert_eq!(
        dates("bigquery", parsed),
        ["t: parse_date('%Y%m%d', x) Model Date"]
    );
    assert_eq!(
        dates("postgres", "select (data ->> 'at')::date from <t>"),
        ["t: cast(data ->> 'at' as date) Typed Date"]
    );
}

#[test]
fn a_cast_stays_where_the_bare_column_may_not_compare() {
    let (sql, cast) = (
        "select cast(x as date) from <t>",
        ["t: cast(x as date) Typed Date"],
    );
    assert_eq!(dates("trino", sql), cast);
    let typed =
        |kind: &str| on("trino").table("t", &format!("columns: [{{name: x, data_type: {kind}}}]"));
    assert_eq!(
        typed("timestamp(3)").model("m", sql).trace().dates(),
        ["t: x Typed Timestamp"]
    );
    assert_eq!(typed("varchar").model("m", sql).trace().dates(), cast);
    assert_eq!(
        typed("varchar")
            .model("m", "select 1 from <t> where x > '2020-01-01'")
            .trace()
            .dates(),
        NONE
    );
}

#[test]
fn a_partition_shows_the_type_only_of_an_unchanged_column() {
    assert_eq!(
        dates(
            "bigquery",
            "{{ config(partition_by={'field': 'day'}) }} select date(x) as day from <t>"
        ),
        ["t: x Model"]
    );
    assert_eq!(
        dates(
            "bigquery",
            "{{ config(partition_by={'field': 'x', 'data_type': 'int64'}) }} select x from <t>"
        ),
        NONE
    );
    assert_eq!(
        dates(
            "spark",
            "{{ config(partition_by=['country', 'year']) }} select * from <t>"
        ),
        NONE
    );
}

#[test]
fn an_incremental_filter_shows_a_date_and_not_a_counter() {
    let sql = "{{ config(materialized='incremental') }} select * from <t> where true
               {% if is_incremental() %}
               and seen_at > (select max(seen_at) from {{ this }}) and block > (select max(block) from {{ this }})
               {% endif %}";
    assert_eq!(dates("duckdb", sql), ["t: seen_at Model"]);
}

#[test]
fn a_column_of_uncertain_table_is_no_date() {
    assert_eq!(
        dates(
            "duckdb",
            "select created_at::date from <a> a join <b> b on a.k = b.k"
        ),
        NONE
    );
}

#[test]
fn a_date_that_only_the_yaml_knows_is_left_out() {
    let traced = on("duckdb")
        .table("t", "columns: [{name: created_at, data_type: timestamp}]")
        .model("m", "select cast(created_on as date) from <t>")
        .trace();
    assert_eq!(traced.dates(), ["t: created_on Typed"]);
}
