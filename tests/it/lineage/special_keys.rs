//! Guards, nulls, shards and anti-joins.

use super::{joins, on};

#[test]
fn a_null_safe_join_gives_null_a_value() {
    for (adapter, text, condition) in [
        ("postgres", "text", "a.k is not distinct from b.id"),
        (
            "postgres",
            "text",
            "(a.k = b.id or (b.id is null and a.k is null))",
        ),
        ("databricks", "string", "a.k <=> b.id"),
        ("snowflake", "varchar", "equal_null(a.k, b.id)"),
    ] {
        assert_eq!(
            joins(
                adapter,
                &format!("select 1 from <a> a left join <b> b on {condition}")
            ),
            [format!(
                "a(coalesce(cast(k as {text}), '<null>')) -> b(coalesce(cast(id as {text}), '<null>'))"
            )]
        );
    }
}

#[test]
fn a_polymorphic_key_keeps_its_condition() {
    for from in [
        "<notes> n left join <books> b on n.owner_type = 'B' and n.owner_id = b.id",
        "<books> b left join <notes> n on n.owner_type = 'B' and n.owner_id = b.id",
        "<notes> n join <books> b on n.owner_id = b.id where n.owner_type = 'B' and n.stars = 5",
        "(select * from <notes> where owner_type = 'B') n join <books> b on n.owner_id = b.id",
    ] {
        assert_eq!(
            joins("duckdb", &format!("select 1 from {from}")),
            ["notes(case when owner_type = 'B' then owner_id end) -> books(id)"],
            "{from}"
        );
    }
    let plain = "select 1 from <notes> n join <books> b on n.book_id = b.id and n.book_type = 'B'";
    assert_eq!(joins("duckdb", plain), ["notes(book_id) -> books(id)"]);
}

#[test]
fn a_cast_keeps_the_filters_before_it_and_none_after() {
    for rows in [
        "select cast(code as int) as k, size from <a> where code ~ '^[0-9]+$'",
        "select code::int as k, size from (select * from <a> where code ~ '^[0-9]+$' and not _deleted) x",
    ] {
        assert_eq!(
            joins(
                "postgres",
                &format!("select 1 from ({rows}) a join <b> b on a.k = b.id where a.size = 3")
            ),
            ["a(case when code ~ '^[0-9]+$' then cast(code as int) end) -> b(id)"],
            "{rows}"
        );
    }
    let safe = "select 1 from (select cast(code as text) as k from <a> where open) a join <b> b on a.k = b.id";
    assert_eq!(joins("postgres", safe), ["a(cast(code as text)) -> b(id)"]);
}

#[test]
fn an_anti_join_gives_no_parent_by_itself() {
    for form in [
        "<a> a where a.KEY not in (select id from <b>)",
        "<a> a where not (a.KEY in (select id from <b>))",
        "<a> a where not exists (select 1 from <b> b where b.id = a.KEY)",
        "<a> a left join <b> b on a.KEY = b.id where b.id is null",
        "<a> a anti join <b> b on a.KEY = b.id",
        "(select KEY from <a> except select id from <b>)",
    ] {
        let found = |key| {
            joins(
                "duckdb",
                &format!("select 1 from {}", form.replace("KEY", key)),
            )
        };
        assert_eq!(found("id"), ["a(id) ~> b(id)"], "{form}");
        assert_eq!(found("b_id"), ["a(b_id) -> b(id)"], "{form}");
    }
    let unreturned = "select id from <loans> except select loan_id from <returns>";
    assert_eq!(
        joins("duckdb", unreturned),
        ["returns(loan_id) -> loans(id)"]
    );
}

#[test]
fn a_constant_of_another_input_is_no_key() {
    let sql = "select 1 from (select 'cash' as k from <a>) a full join <b> b on a.k = b.k full join <c> c on coalesce(a.k, b.k) = c.k";
    assert_eq!(joins("duckdb", sql), ["b(k) -- c(k)"]);
}

#[test]
fn shards_meet_their_own_unless_they_may_be_years() {
    let found = |a: &str, b: &str| {
        joins("duckdb", &format!(
            "select 1 from (select order_id from <{a}_lines> union all select order_id from <{b}_lines>) l
            join (select id from <{a}_orders> union all select id from <{b}_orders>) o on l.order_id = o.id"
        ))
    };
    assert_eq!(
        found("east", "west"),
        [
            "east_lines(order_id) -> east_orders(id)",
            "west_lines(order_id) -> west_orders(id)"
        ]
    );
    assert_eq!(found("y2023", "y2024").len(), 4);
}

#[test]
fn a_prefix_belongs_to_the_table_that_every_query_with_it_reads() {
    let traced = on("duckdb")
        .model("a", "select 1 from <web_sales>, <warehouse>, <ship_mode> where ws_warehouse_sk = w_warehouse_sk and ws_ship_mode_sk = sm_ship_mode_sk")
        .model("b", "select 1 from <web_sales>, <household_demographics> where hd_demo_sk = ws_hdemo_sk")
        .model("c", "select 1 from <web_sales>, <web_returns> where ws_item = wr_item and ws_slip = wr_slip")
        .trace();
    let expected = [
        "web_returns(wr_item, wr_slip) -> web_sales(ws_item, ws_slip)",
        "web_sales(ws_hdemo_sk) -> household_demographics(hd_demo_sk)",
        "web_sales(ws_ship_mode_sk) -> ship_mode(sm_ship_mode_sk)",
        "web_sales(ws_warehouse_sk) -> warehouse(w_warehouse_sk)",
    ];
    assert_eq!(traced.joins(), expected);
}
