//! A drawn entity has all its rows, whatever its key is like and however few there are.

use super::{A_TWENTIETH, ALL, Case, NONE, WITHIN_A_TENTH, assert_figures};

#[test]
#[ignore = "needs an engine"]
fn dev_is_like_production() {
    let project = assert_figures(&[
        a_lone_event_stream(),
        a_stream_and_what_it_leads_to(),
        a_declared_self_reference(),
        a_key_as_a_number_and_as_text(),
        a_uuid_in_two_cases(),
        a_key_that_turns_out_to_have_few_values(),
        a_few_dozen_entities(),
        dev_runs_that_are_bounded_by_date(),
    ]);
    project.thimble(&["verify"]).ok();
}

/// A visitor has from one to seven taps, and a fifth of all taps have no visitor.
fn a_lone_event_stream() -> Case {
    let data = "create table taps as
        select v as visitor_id, timestamp '2024-01-01' + to_minutes(v + k) as tapped_at
        from range(20000) as a(v), range(7) as b(k) where k <= v % 7
        union all select null, timestamp '2024-01-01' + to_minutes(range) from range(20000)";
    Case::new("app", "{name: taps}", data)
        .model(
            "numbered_taps",
            "select *, row_number() over (partition by visitor_id order by tapped_at) as nth from @taps",
        )
        .keeps("taps", A_TWENTIETH)
        .compare("numbered_taps", "avg((visitor_id is null)::int)", 0.85..=1.15)
        .compare(
            "numbered_taps",
            "count(visitor_id) / count(distinct visitor_id)",
            WITHIN_A_TENTH,
        )
        .expect(
            "select count(*) from (from app.taps where visitor_id in (select visitor_id from dev.numbered_taps)
             except all select visitor_id, tapped_at from dev.numbered_taps)",
            NONE,
        )
}

/// One reader in four subscribes. No table lists the readers.
fn a_stream_and_what_it_leads_to() -> Case {
    let data = "
        create table pageviews as select range as id, range % 16000 as reader, range as second from range(64000);
        create table purchases as select range as id, range * 4 as reader, 40000 as second from range(4000)";
    Case::new("news", "{name: pageviews}, {name: purchases}", data)
        .model(
            "attribution",
            "select p.id, v.id as view_id from @purchases as p
             left join @pageviews as v on v.reader = p.reader and v.second <= p.second",
        )
        .model("news_views", "select * from @pageviews")
        .keeps("pageviews", A_TWENTIETH)
        .part_of_production("attribution", 0.03..=0.07)
        .compare("news_views", "avg((reader % 4 = 0)::int)", 0.8..=1.2)
}

/// Category 1234 is in 123, which is in 12, which is in 1.
fn a_declared_self_reference() -> Case {
    let tables = r#"{name: sales}, {name: categories, columns: [{name: parent_category_id, data_tests: [
        {relationships: {arguments: {to: "source('mart', 'categories')", field: id}}}]}]}"#;
    let data = "
        create table categories as select range as id, nullif(range // 10, 0) as parent_category_id from range(1, 30000);
        create table sales as select range as id, 10000 + range % 20000 as category_id from range(40000)";
    Case::new("mart", tables, data)
        .model("mart_categories", "select * from @categories")
        .model(
            "mart_sales",
            "select s.id, c.parent_category_id from @sales as s left join @categories as c on s.category_id = c.id",
        )
        .keeps("categories", 0.03..=0.2)
        .part_of_production("mart_sales", 0.03..=0.1)
        .expect(
            "select count(*) from dev.mart_categories where parent_category_id not in (select id from dev.mart_categories)",
            NONE,
        )
}

const LOGINS_AND_PAYMENTS: &str = "{name: logins}, {name: payments}";
const PAYMENTS_BY_LOGIN: &str = "select l.id, p.id as payment_id from @logins as l left join @payments as p on l.user_id = p.user_id";

fn a_key_as_a_number_and_as_text() -> Case {
    let data = "
        create table logins as select range as id, range % 10000 as user_id from range(30000);
        create table payments as select range as id, lpad((range % 10000)::text, 8, '0') as user_id from range(20000)";
    Case::new("padded", LOGINS_AND_PAYMENTS, data)
        .model("padded_logins", PAYMENTS_BY_LOGIN)
        .keeps("payments", A_TWENTIETH)
        .part_of_production("padded_logins", A_TWENTIETH)
}

fn a_uuid_in_two_cases() -> Case {
    let data = "
        create table logins as select range as id, md5((range % 10000)::text)::uuid as user_id from range(30000);
        create table payments as select id, upper(user_id::text) as user_id from logins where id < 20000";
    Case::new("shouted", LOGINS_AND_PAYMENTS, data)
        .model("shouted_logins", PAYMENTS_BY_LOGIN)
        .keeps("payments", A_TWENTIETH)
        .part_of_production("shouted_logins", A_TWENTIETH)
}

/// A twentieth of four users would be none, or a quarter of the rows.
fn a_key_that_turns_out_to_have_few_values() -> Case {
    let data = "create table events as select range as id, range % 4 as user_id from range(40000)";
    Case::new("robots", "{name: events}", data)
        .model(
            "robot_events",
            "select *, lag(id) over (partition by user_id order by id) as previous from @events",
        )
        .keeps("events", A_TWENTIETH)
        .compare("robot_events", "count(distinct user_id)", ALL)
}

/// Of 48 accounts, the first has a third of the invoices and the next 11 have another third.
fn a_few_dozen_entities() -> Case {
    let data = "
        create table accounts as select range as id from range(48);
        create table invoices as
        select range as id, [0, 1 + range // 3 % 11, 12 + range // 3 % 36][1 + range % 3] as account_id from range(60000)";
    Case::new("b2b", "{name: accounts}, {name: invoices}", data)
        .model(
            "billed",
            "select i.id, a.id as account_id from @invoices as i left join @accounts as a on i.account_id = a.id",
        )
        .keeps("accounts", 0.02..=0.11)
        .part_of_production("billed", 0.02..=0.11)
        .compare("billed", "count(*) / count(distinct account_id)", 0.7..=1.3)
}

/// Dev reads a week of 200 days.
fn dev_runs_that_are_bounded_by_date() -> Case {
    let data = "create table events as
        select range as id, current_date - (range % 200)::int as happened_on from range(200000)";
    Case::new("recent", "{name: events, config: {event_time: happened_on}}", data)
        .model(
            "recent_events",
            "select * from @events {% if target.name == 'dev' %} where happened_on >= current_date - 7 {% endif %}",
        )
        .expect(
            "select current_date - min(happened_on) from sample_raw.sample_recent__events",
            7.0..=7.0,
        )
        .expect("select count(*) / 8000 from dev.recent_events", A_TWENTIETH)
}
