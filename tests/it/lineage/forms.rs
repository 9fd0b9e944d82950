//! One join, written in many ways and run in dbt: each row that dev builds is a row of production.
//!
//! `THIMBLE_SEED=n` tries other spellings.

use serde_json::json;

use crate::support::Scratch;

/// `LOANS` and `MEMBERS` are two sources of the form's own, and `JOIN` is a left or an inner join.
const FORMS: [&str; 25] = [
    "select l.id, m.name from LOANS l JOIN MEMBERS m on m.id = l.member_id",
    "select l.id, m.name from MEMBERS m right join LOANS l on m.id = l.member_id",
    "select l.id, (select name from MEMBERS m where m.id = l.member_id) as name from LOANS l",
    "select l.id, m.name from LOANS l left join lateral (select name from MEMBERS m where m.id = l.member_id) m on true",
    "select id, member_id in (select id from MEMBERS) as found from LOANS",
    "select m.id from MEMBERS m anti join LOANS l on m.id = l.alt_id",
    "select id from MEMBERS except select alt_id from LOANS",
    "select l.id, m.name from LOANS l natural left join (select id as member_id, name from MEMBERS) m",
    "select l.id, m.name from LOANS l asof left join MEMBERS m on m.id = l.member_id and l.id >= m.rank",
    "select l.id, m.name from LOANS as l(id, k) JOIN MEMBERS m on m.id = l.k",
    "select l.id, m.name from (select id, alt_id as member_id, member_id as k from LOANS) l JOIN MEMBERS m on m.id = l.k",
    "select alt_id, name from LOANS left join MEMBERS on rank = alt_id * 2",
    "select l.id, m.name from (select id, member_id, alt_id from LOANS) unpivot (k for role in (member_id, alt_id)) l left join MEMBERS m on m.id = l.k",
    "select l.id, m.name from LOANS l cross join unnest(l.others) as u(k) left join MEMBERS m on m.id = u.k",
    "select l.id, m.name from (select id, (select p.v from unnest(params) t(p) where p.k = 'Member') as k from LOANS) l left join MEMBERS m on m.id = l.k",
    "select l.id, m.name from LOANS l left join MEMBERS m on m.id is not distinct from l.optional_id",
    "select l.id, m.name from LOANS l left join MEMBERS m on m.id = coalesce(l.optional_id, -1)",
    "select l.id, m.name from LOANS l left join MEMBERS c on c.id = l.optional_id left join MEMBERS m on m.id = coalesce(c.id, -1)",
    "select l.id, m.name from LOANS l left join MEMBERS m on l.owner_type = 'member' and m.id = l.alt_id",
    "select l.id, m.name from (select id, code::int as k from LOANS where owner_type = 'member') l left join MEMBERS m on m.id = l.k",
    "select l.id, m.name from LOANS l join {{ ref('mapping') }} b on b.old_id = l.member_id left join MEMBERS m on m.id = b.new_id",
    "select l.id, m.name from raw.loans l left join MEMBERS m on m.id = l.member_id",
    "select l.id, m.name from (select id, member_id from LOANS union all select * from raw.holds) l left join MEMBERS m on m.id = l.member_id",
    "select l.id, m.name from LOANS l join raw.holds h on h.id = l.id left join MEMBERS m on m.rank = l.alt_id and m.id = h.holder",
    "select l.id, m.name from (select id, [x for x in others if x > 0] as y, member_id from LOANS) l JOIN MEMBERS m on m.id = l.member_id",
];

/// Ways to read a source that change nothing.
const READINGS: [&str; 3] = [
    "{}",
    "(select * from {})",
    "(with own as (from {}) select own.* from own)",
];

const DATA: &str = "create schema raw;
    create table raw.loans as select i as id, i % 21000 as member_id, i * 7 % 10000 as alt_id,
        case when i % 3 > 0 then i % 20000 end as optional_id, [i * 3 % 20000, i * 5 % 20000] as others,
        [{'k': 'Member', 'v': i * 11 % 20000}] as params, if(i % 2 = 0, 'member', 'guest') as owner_type,
        if(i % 2 = 0, (i % 20000)::text, 'none') as code from range(30000) t(i);
    create table raw.members as select i as id, 'n' || i as name, i as rank from range(-1, 20000) t(i)
        union all select null, 'nobody', -2;
    create table raw.holds as select i as id, i * 7 % 10000 as holder from range(30000) t(i);";

#[test]
#[ignore = "needs an engine"]
fn every_dev_row_is_a_row_of_production() {
    let seed = std::env::var("THIMBLE_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    let mapping: String = (0..3000).map(|id| format!("{id},{}\n", id * 3)).collect();
    let project = Scratch::new(&[("seeds/mapping.csv", &format!("old_id,new_id\n{mapping}"))]);
    let (mut sources, mut data) = (Vec::new(), DATA.to_owned());
    for (number, form) in FORMS.iter().enumerate() {
        let mut sql = form.replace("JOIN", random.choice(["left join", "join"]).unwrap());
        data += &format!("create schema s{number};");
        for table in ["loans", "members"] {
            let call = format!("{{{{ source('s{number}', '{table}') }}}}");
            sql = sql.replace(
                &table.to_uppercase(),
                &random.choice(READINGS).unwrap().replace("{}", &call),
            );
            data += &format!("create table s{number}.{table} as from raw.{table};");
        }
        project.write(&format!("models/m{number}.sql"), sql);
        sources.push(json!({"name": format!("s{number}"), "tables": [{"name": "loans"}, {"name": "members"}]}));
    }
    project.write(
        "models/sources.yml",
        json!({ "sources": sources }).to_string(),
    );
    project.sql(&data);

    project.dbt(&["build", "--target", "prod"]).ok();
    project.thimble(&["init"]).ok();
    project.dbt(&["run", "--target", "sample"]).ok();
    project.dbt(&["build"]).ok();

    let counts: Vec<_> = (0..FORMS.len())
        .map(|n| format!(
            "select {n} as form, (select count(*) from dev.m{n}) as dev, (select count(*) from analytics.m{n}) as prod,
            (select count(*) from (from dev.m{n} except all from analytics.m{n})) as wrong"
        ))
        .collect();
    let counts = counts.join(" union all ");
    let broken = project.sql(&format!("from ({counts}) where wrong > 0 or dev = 0"));
    assert!(broken.is_empty(), "with the seed {seed}: {broken:?}");
    // That would be easy without any sample.
    let sampled = project.count(&format!("({counts}) where dev < prod / 2"));
    assert!(
        sampled >= 20,
        "with the seed {seed}, only {sampled} forms read a sample"
    );
}
