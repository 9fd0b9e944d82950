//! Very deep, very long and broken SQL.

use super::{joins, on};

const JOINED: [&str; 1] = ["orders(customer_id) -> customers(id)"];

fn join_to(orders: &str) -> String {
    format!("select 1 from {orders} o join <customers> c on o.customer_id = c.id")
}

fn nested(depth: usize, inner: &str) -> String {
    format!(
        "{}{inner}{}",
        "(select * from ".repeat(depth),
        ")".repeat(depth)
    )
}

#[test]
#[ignore = "slow"]
fn follows_subqueries_200_deep_and_leaves_deeper_ones_unchecked() {
    assert_eq!(joins("duckdb", &join_to(&nested(200, "<orders>"))), JOINED);
    let cases = format!(
        "(select customer_id, {} 1 {} as deep from <orders>)",
        "case when x then ".repeat(5000),
        "end ".repeat(5000)
    );
    // An expression that is too deep costs only itself.
    assert_eq!(joins("duckdb", &join_to(&cases)), JOINED);
    for sql in [
        join_to(&nested(5000, "<orders>")),
        join_to(&nested(200, "<orders> where where (")),
    ] {
        assert_eq!(
            on("duckdb")
                .model("m", &sql)
                .trace()
                .lineage
                .unchecked
                .len(),
            1
        );
    }
}

#[test]
fn follows_long_chains_of_operators_unions_and_ctes() {
    let ors = format!(
        "(select * from <orders> where x = 0 {})",
        "or x = 1 ".repeat(20_000)
    );
    let unions = format!(
        "(select customer_id from <orders> {})",
        "union all select 1 ".repeat(4000)
    );
    let ctes: String = (0..5000)
        .map(|n| format!(", c{} as (select * from c{n})", n + 1))
        .collect();
    for orders in [
        ors,
        unions,
        format!("(with c0 as (select * from <orders>) {ctes} select * from c5000)"),
    ] {
        assert_eq!(joins("duckdb", &join_to(&orders)), JOINED);
    }
}

#[test]
fn follows_a_long_chain_of_refs_and_survives_a_cycle() {
    let step = |case: super::Case, n: usize| {
        case.model(&format!("m{}", n + 1), &format!("select * from <m{n}>"))
    };
    let chain = (0..1500).fold(on("duckdb").model("m0", "select * from <orders>"), step);
    let traced = chain
        .model("a", &join_to("<m1500>"))
        .model("loop1", "select * from <loop2>")
        .model("loop2", "select * from <loop1>");
    assert_eq!(
        traced.model("b", &join_to("<loop1>")).trace().joins(),
        JOINED
    );
}

#[test]
fn shuffled_sql_never_panics_or_leaks_a_placeholder() {
    let sql = "with x as ( select * , max ( a . k ) over ( ) as k , a [ 0 ] . b from <a> a , unnest ( a . b ) c group by 1 ) \
               select x . * , dateadd ( day , 1 , k ) :: date from x left join <b> b using ( k ) join <c> on coalesce ( x . k , 1 ) = c . id \
               where ( k , j ) in ( select k , j from <d> union all select * from x ) or exists ( select 1 from x where k = b . k )";
    let (mut random, mut case) = (fastrand::Rng::with_seed(3), on("duckdb"));
    for model in 0..400 {
        let mut words: Vec<_> = sql.split(' ').collect();
        for _ in 0..random.usize(..3) {
            let (from, to) = (random.usize(..words.len()), random.usize(..words.len()));
            words[to] = if random.bool() { words[from] } else { "" };
        }
        case = case.model(&format!("m{model}"), &words.join(" "));
    }
    let joins = case.trace().joins();
    assert!(
        !joins.is_empty() && !joins.concat().contains("thimble_"),
        "{joins:?}"
    );
}

#[test]
fn a_value_that_doubles_with_each_alias_is_given_up() {
    let doubled: String = (0..200)
        .map(|n| format!(", k{n} || k{n} as k{}", n + 1))
        .collect();
    let sql = format!(
        "select 1 from (select id as k0 {doubled} from <orders>) o join <customers> c on o.k200 = c.id"
    );
    assert_eq!(
        on("duckdb").model("m", &sql).trace().gaps(),
        ["orders ? customers"]
    );
}
