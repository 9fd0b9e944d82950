//! What is only known when a sample is built: the table's size, its newest row, and whether any row is left.

use crate::shop::{ORDERS, sampled_shop, stocked_shop};

fn days(project: &crate::support::Scratch, table: &str) -> String {
    project.sql(&format!(
        "select min(ordered_on) || '..' || max(ordered_on) as days from {table}"
    ))[0]["days"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
#[ignore = "needs an engine"]
fn a_rolling_range_ends_with_the_newest_row_that_is_not_in_the_future() {
    let project = stocked_shop(&[("thimble.yml", "percent: 100\nwindow: 10 days\n")]);
    project.sql("insert into erp.orders values (-1, 1, date '2999-01-01'), (-2, 1, null)");
    project.thimble(&["init"]).ok();
    project.build_samples();
    assert_eq!(
        days(&project, "sample_raw.sample_erp__orders"),
        "2020-07-09..2020-07-18"
    );
}

#[test]
#[ignore = "needs an engine"]
fn joined_roots_share_one_range_unless_one_has_nothing_in_it() {
    let visits =
        "sources:\n  - name: web\n    tables: [{name: visits, config: {event_time: ordered_on}}]\n";
    let model = "select * from {{ source('web', 'visits') }} as v join {{ ref('stg_customers') }} as c on v.customer_id = c.id";
    let project = stocked_shop(&[
        ("models/web.yml", visits),
        ("models/visitors.sql", model),
        ("thimble.yml", "percent: 100\nwindow: 10 days\n"),
    ]);
    project.sql("create schema web; create table web.visits as select customer_id, ordered_on + 30 as ordered_on from erp.orders");
    project.thimble(&["init"]).ok();
    project.build_samples();
    assert_eq!(
        days(&project, "sample_raw.sample_web__visits"),
        "2020-07-09..2020-07-18"
    );
    project.sql("update web.visits set ordered_on = ordered_on - 130");
    project.build_samples();
    assert_eq!(
        days(&project, "sample_raw.sample_web__visits"),
        "2020-03-31..2020-04-09"
    );
}

#[test]
#[ignore = "needs an engine"]
fn a_small_root_is_copied_whole_with_all_its_children_but_keeps_its_where() {
    let tables = "tables:\n  erp.orders: {where: id % 2 = 0}\n  erp.lines: {date: shipped_on}\n";
    // A draw of rows goes by the size of its root, and an entity by that of its largest table.
    for limit in ["by: rows\nwhole_below: 30000", "whole_below: 70000"] {
        let project = sampled_shop(&[("thimble.yml", &format!("{limit}\n{tables}"))]);
        assert_eq!(project.count("sample_raw.sample_erp__orders"), ORDERS / 2);
        assert_eq!(
            project.count("sample_raw.sample_erp__lines"),
            3 * ORDERS / 2
        );
    }
}

#[test]
#[ignore = "needs an engine"]
fn an_empty_sample_fails_its_build_with_the_reason() {
    let project = stocked_shop(&[]);
    project
        .thimble(&["init", "--window", "1990-01-01..1991-01-01"])
        .ok();
    project
        .dbt(&["run", "--target", "sample"])
        .fails(1)
        .says("is empty, because none of its rows match")
        .says("widen its `window`");
    project
        .dbt(&["run"])
        .fails(2)
        .says("dbt run --target sample");

    let by_entity = project.read("thimble.yml");
    project.write("thimble.yml", format!("{by_entity}by: rows\n"));
    project.thimble(&["sync"]).ok();
    project
        .dbt(&["run", "--target", "sample"])
        .fails(1)
        .says("is empty, because no row was drawn")
        .says("widen its `window`");

    project.write("thimble.yml", by_entity);
    project.replace("thimble.yml", "to: 1991-01-01", "to: 2021-01-01");
    project.thimble(&["sync"]).ok();
    project.sql("update erp.lines set order_id = -1");
    project
        .dbt(&["run", "--target", "sample"])
        .fails(1)
        .says("none of its rows match")
        .says("allow_empty");
    project.sql("delete from erp.lines");
    project
        .dbt(&["build", "--target", "sample", "--warn-error"])
        .ok()
        .says("empty because the table itself is");
}

#[test]
#[ignore = "needs an engine"]
fn a_key_with_few_values_does_not_drag_in_an_event_table() {
    let sources =
        "sources:\n  - name: web\n    tables: [{name: events}, {name: hits}, {name: spend}]\n";
    let grouped = |table: &str, key: &str| {
        format!(
        "select * from (select {key}, count(*) as n from {{{{ ref('stg_orders') }}}} group by 1) as o
         left join (select {key}, count(*) as m from {{{{ source('web', '{table}') }}}} group by 1) as e on o.{key} = e.{key}"
    )
    };
    let project = stocked_shop(&[
        ("models/web.yml", sources),
        ("models/by_country.sql", &grouped("events", "country")),
        ("models/by_unheard_of.sql", &grouped("hits", "zork")),
        ("models/by_day.sql", &grouped("spend", "ordered_on")),
    ]);
    project.sql(
        "alter table erp.orders add country int; alter table erp.orders add zork int; update erp.orders set country = id % 5, zork = id % 5;
         create schema web; create table web.events as select i % 5 as country from range(200000) as r(i);
         create table web.hits as select i % 5 as zork from range(200000) as r(i);
         create table web.spend as select date '2020-01-01' + (i % 200)::int as ordered_on from range(200000) as r(i)",
    );
    project.thimble(&["init"]).ok();
    project.build_samples();
    project.dbt(&["run"]).ok();
    for (table, model) in [
        ("events", "by_country"),
        ("hits", "by_unheard_of"),
        ("spend", "by_day"),
    ] {
        assert!(
            project.count(&format!("sample_raw.sample_web__{table}")) < 25_000,
            "{table}"
        );
        assert!(project.count(&format!("dev.{model}")) >= 5);
        assert_eq!(
            project.count(&format!("dev.{model} where m is null")),
            0,
            "{model}"
        );
    }
}

#[test]
#[ignore = "needs an engine"]
fn columns_a_derived_date_and_a_hash_all_build() {
    let config = "
tables:
  erp.orders:
    method: hash
    key: customer_id
    columns: [customer_id]
    date: {name: order, sql: \"ordered_on + interval 1 day\", type: timestamp}
    where: \"id >= 0 -- all of them, {{ and no Jinja }}\"
  erp.lines: {exclude_columns: [shipped_on]}
";
    let project = sampled_shop(&[("thimble.yml", config)]);
    let columns = |table: &str| {
        project.sql(&format!("from sample_raw.sample_erp__{table} limit 1"))[0]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(columns("orders"), ["customer_id", "id", "order"]);
    assert_eq!(columns("lines"), ["id", "order_id", "amount"]);
    let kept_customers = "erp.orders where ordered_on >= '2020-04-20' and customer_id in (select customer_id from sample_raw.sample_erp__orders)";
    assert_eq!(
        project.count(kept_customers),
        project.count("sample_raw.sample_erp__orders")
    );
}
