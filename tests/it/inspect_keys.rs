//! `inspect --keys`: what is measured of keys, and what is scanned for it.

use serde_json::{Value as Json, json};

use crate::inspect::{FACTS, facts};
use crate::support::{Scratch, Server};

const SOURCES: &str = "
sources:
  - name: erp
    tables: [{name: customers}, {name: orders}, {name: lines}, {name: refunds}]
";
const SALES: &str = "select 1 as one from {{ source('erp', 'orders') }} as orders
left join {{ source('erp', 'customers') }} as customers on orders.email = customers.email";
const REFUNDED: &str = "select 1 as one from {{ source('erp', 'refunds') }} as refunds
left join {{ source('erp', 'lines') }} as lines on refunds.order_id = lines.order_id and refunds.line = lines.line";

/// One order in ten has no customer. The lines (1, 11) and (11, 1) differ only as pairs.
const DATA: &str = "
create schema erp;
create table erp.customers as select 'person' || n || '@example.com' as email from generate_series(1, 500) as numbers(n);
create table erp.orders as
    select n as id, case when n % 10 > 0 then 'person' || (n % 500) || '@example.com' end as email, n % 3 as channel
    from generate_series(1, 5000) as numbers(n);
create table erp.lines as select n % 50 as order_id, (n - n % 50) / 50 as line from generate_series(0, 999) as numbers(n);
create table erp.refunds as select * from erp.lines where line < 2 union all select 0, 0 union all select 1, null";

pub fn shop() -> Scratch {
    Scratch::new(&[
        ("models/sources.yml", SOURCES),
        ("models/sales.sql", SALES),
        ("models/refunded.sql", REFUNDED),
    ])
}

/// The figures of one key, as `[unique, distinct, null_share]`.
#[track_caller]
pub fn figures(project: &Scratch, table: &str, key: &[&str]) -> Json {
    let facts = facts(project);
    let mut keys = facts[table]["keys"].as_array().into_iter().flatten();
    let found = keys.find(|found| found["key"] == json!(key));
    found.map_or(Json::Null, |key| {
        json!([key["unique"], key["distinct"], key["null_share"]])
    })
}

#[track_caller]
fn assert_measured(project: &Scratch) {
    assert_eq!(
        figures(project, "erp.customers", &["email"]),
        json!([true, 500, 0.0])
    );
    assert_eq!(
        figures(project, "erp.orders", &["email"]),
        json!([false, 450, 0.1])
    );
    assert_eq!(
        figures(project, "erp.lines", &["line", "order_id"]),
        json!([true, 1000, 0.0])
    );
    assert_eq!(figures(project, "erp.lines", &["order_id"])[0], false);
    assert_eq!(
        figures(project, "erp.refunds", &["line", "order_id"]),
        json!([false, 100, 0.01])
    );
    assert!(!project.read(FACTS).contains("example.com"));
}

#[test]
#[ignore = "needs an engine"]
fn keys_are_measured_kept_and_dropped_on_duckdb() {
    let project = shop();
    project.sql(DATA);
    let by_channel = "select channel, count(*) from {{ source('erp', 'orders') }} group by channel";
    project.write("models/by_channel.sql", by_channel);
    project
        .thimble(&["inspect", "--keys"])
        .ok()
        .says("4 tables will be scanned")
        .says("erp.orders (5000 rows): all rows\n    channel, email\n");
    assert_measured(&project);
    assert_eq!(
        figures(&project, "erp.orders", &["channel"]),
        json!([false, 3, 0.0])
    );

    project.sql("insert into erp.orders from erp.orders limit 20");
    project
        .thimble(&["inspect", "--keys"])
        .ok()
        .says("is up to date");

    project.remove("models/refunded.sql");
    project
        .thimble(&["inspect"])
        .ok()
        .says("is up to date")
        .never_says("scanned");
    project
        .thimble(&["inspect", "--keys", "--select", "erp.orders"])
        .ok()
        .says("1 table will be scanned");
    assert_eq!(facts(&project)["erp.lines"]["keys"], Json::Null);
    assert_eq!(figures(&project, "erp.customers", &["email"])[0], true);
}

#[test]
#[ignore = "needs an engine"]
fn a_table_that_fails_loses_nothing_else() {
    let project = shop();
    project.sql(&format!(
        "{DATA}; alter table erp.customers rename to people; alter table erp.refunds drop column line;
         create view erp.customers as select cast(email as int) as email from erp.people"
    ));
    project.write(
        FACTS,
        "version: 1\ntables:\n  erp.customers: {keys: [{key: [email], distinct: 7}]}\n",
    );
    project
        .thimble(&["inspect", "--keys"])
        .ok()
        .says("could not measure the keys of erp.customers")
        .says("Conversion Error");
    assert_eq!(
        figures(&project, "erp.customers", &["email"]),
        json!([null, 7, null])
    );
    assert_eq!(
        figures(&project, "erp.orders", &["email"]),
        json!([false, 450, 0.1])
    );
    assert_eq!(figures(&project, "erp.refunds", &["order_id"])[2], 0.0);
}

#[test]
#[ignore = "needs an engine"]
fn a_key_is_sql_and_never_jinja() {
    let join = r#"select 1 from {{ source('erp', 'orders') }} as o join {{ source('erp', 'customers') }} as c
        on lower(o.email) = c."{% raw %}{{ 7 }} it's{% endraw %}""#;
    let project = Scratch::new(&[("models/sources.yml", SOURCES), ("models/sales.sql", join)]);
    project.sql(&format!(
        r#"{DATA}; alter table erp.customers rename email to "{{{{ 7 }}}} it's""#
    ));
    project.thimble(&["inspect", "--keys"]).ok();
    assert_eq!(
        figures(&project, "erp.customers", &[r#""{{ 7 }} it's""#]),
        json!([true, 500, 0.0])
    );
    assert_eq!(
        figures(&project, "erp.orders", &["lower(email)"]),
        json!([false, 450, 0.1])
    );
}

#[test]
#[ignore = "needs an engine"]
fn postgres_scans_only_what_its_statistics_leave_open() {
    let server = Server::postgres();
    let project = server.connect(shop());
    // An index on some of the rows proves nothing of the others.
    project.queries([&format!(
        "{DATA}; create unique index on erp.customers (email); create unique index on erp.lines (order_id, line);
         create unique index on erp.refunds (order_id, line) where order_id > 0;
         analyze erp.customers, erp.orders, erp.lines, erp.refunds; commit; select 1 as one"
    )]);
    project
        .thimble(&["inspect", "--keys"])
        .ok()
        .says("1 table will be scanned")
        .says("erp.refunds (100 rows, ");
    assert_measured(&project);

    // Statistics that saw no repeat do not show that there is none.
    project.queries(["drop index erp.customers_email_idx; insert into erp.customers values ('person1@example.com'); commit; select 1 as one"]);
    project
        .thimble(&["inspect", "--keys"])
        .ok()
        .says("2 tables will be scanned");
    assert_eq!(
        figures(&project, "erp.customers", &["email"]),
        json!([false, 500, 0.0])
    );
}

#[test]
#[ignore = "needs an engine"]
fn bigquery_reads_only_recent_partitions() {
    let server = Server::bigquery();
    let project = server.connect(shop());
    project.remove("models/refunded.sql");
    project.queries([
        "create schema erp",
        "create table erp.orders (email string, day date) partition by day",
        "insert into erp.orders values ('a', date_sub(current_date(), interval 2 day)), \
         ('b', date_sub(current_date(), interval 3 day)), ('a', date '2020-01-01'), ('c', date '2020-01-01')",
        "create view erp.customers as select email from erp.orders",
    ]);
    project
        .thimble(&[
            "inspect",
            "--keys",
            "--select",
            "erp.orders",
            "erp.customers",
        ])
        .ok()
        .says("the rows of the last 7 days by day")
        .says("erp.customers: it is not a plain table");
    let expected = json!([{"key": ["email"], "distinct": 2, "null_share": 0.0, "partial": true}]);
    assert_eq!(facts(&project)["erp.orders"]["keys"], expected);
}
