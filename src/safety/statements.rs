//! Reads where the SQL of a hook writes, by the patterns that the guard uses too.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use crate::expand::OPAQUE;

/// By name, as `scaffolds/macros/statements.yml` has them.
pub(crate) fn patterns() -> BTreeMap<String, String> {
    serde_yaml::from_str(include_str!("../../scaffolds/macros/statements.yml"))
        .expect("a valid scaffold")
}

/// Each is compiled on first use: most projects need few of them, or none.
static COMPILED: LazyLock<BTreeMap<String, (String, std::sync::OnceLock<Regex>)>> =
    LazyLock::new(|| {
        patterns()
            .into_iter()
            .map(|(name, text)| (name, (text, Default::default())))
            .collect()
    });

fn pattern(name: &str) -> &'static Regex {
    let (text, compiled) = &COMPILED[name];
    compiled.get_or_init(|| {
        RegexBuilder::new(text)
            .case_insensitive(true)
            .dot_matches_new_line(true)
            .build()
            .expect("a valid pattern")
    })
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Statement {
    /// `select max(day) from orders`
    Query,
    /// `create temp table recent as ...`, with the name in lower case.
    Temporary(String),
    /// `insert into reporting.orders select * from dev.orders`
    Write {
        /// The parts of the relation's name, in lower case.
        target: Vec<String>,
        /// No row that is there gets lost.
        appends: bool,
        /// It takes rows from another relation.
        reads: bool,
    },
    /// `copy orders to 'exports/orders.csv'`
    Export(String),
    /// `call publish()`, with its first words.
    Unknown(String),
}

/// The statements of `sql` that may move rows, each with its code: the strings in a write are
/// data, and those in a call may be names. One from a macro that is not installed is left to the guard.
pub(crate) fn read(sql: &str) -> Vec<(Statement, String)> {
    if sql.trim().is_empty() {
        return Vec::new();
    }
    let sql = pattern("comment").replace_all(sql, "$1");
    let texts = pattern("statement")
        .find_iter(&sql)
        .map(|found| found.as_str().trim());
    let active = texts.filter(|text| {
        !text.is_empty() && !text.starts_with(OPAQUE) && !pattern("inert").is_match(text)
    });
    let code = |text: &str| {
        if pattern("write").is_match(text) {
            without_texts(text)
        } else {
            text.to_owned()
        }
    };
    active.map(|text| (classify(text), code(text))).collect()
}

/// `sql` with nothing between the quotes of its strings.
fn without_texts(sql: &str) -> String {
    pattern("text").replace_all(sql, "''").into_owned()
}

fn classify(text: &str) -> Statement {
    let bare = without_texts(text);
    if pattern("query").is_match(&bare) && !pattern("stores").is_match(&bare) {
        return Statement::Query;
    }
    if let Some(found) = pattern("write")
        .captures(&bare)
        .filter(|found| !pattern("escapes").is_match(&found[3]))
    {
        let (verb, name, rest) = (
            &found[1],
            found[2].replace(['"', '`'], "").to_lowercase(),
            &found[3],
        );
        if pattern("temporary").is_match(verb) {
            return Statement::Temporary(name);
        }
        return Statement::Write {
            target: name.split('.').map(str::to_owned).collect(),
            appends: pattern("appends").is_match(verb),
            reads: pattern("reads").is_match(rest) || !bare.starts_with(verb),
        };
    }
    match pattern("export").captures(text) {
        Some(found) => Statement::Export(found[1].to_owned()),
        None => Statement::Unknown(
            text.split_whitespace()
                .take(3)
                .collect::<Vec<_>>()
                .join(" "),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(sql: &str) -> Vec<Statement> {
        read(sql)
            .into_iter()
            .map(|(statement, _)| statement)
            .collect()
    }

    fn write(target: &str, appends: bool, reads: bool) -> Statement {
        Statement::Write {
            target: target.split('.').map(str::to_owned).collect(),
            appends,
            reads,
        }
    }

    #[test]
    fn statements_that_move_no_rows_are_left_out() {
        let sql = "grant insert, update on a.b to c; -- drop table x;\nANALYZE a.b; comment on table a.b is 'x; drop table y';\n\
                   create unique index on a.b (id); create or replace row access policy p on a.b grant to (c); begin; commit";
        assert_eq!(kinds(sql), []);
    }

    #[test]
    fn a_write_names_its_target() {
        for (sql, expected) in [
            (
                "CREATE OR REPLACE TRANSIENT TABLE \"Db\".s.t AS SELECT * FROM x",
                write("db.s.t", false, true),
            ),
            (
                "insert into `my-project.audit.log` values ('from x')",
                write("my-project.audit.log", true, false),
            ),
            (
                "insert overwrite table s.t select 1",
                write("s.t", false, false),
            ),
            (
                "delete from s.t where name like 'n%'",
                write("s.t", false, false),
            ),
            (
                "with old as (select 1 from x) delete from s.t where true",
                write("s.t", false, true),
            ),
            (
                "merge into s.t using x on true when matched then update set a = 1",
                write("s.t", false, true),
            ),
            ("drop table if exists s.t", write("s.t", false, false)),
            (
                "create temp table Recent as select 1",
                Statement::Temporary("recent".into()),
            ),
            (
                "copy (select * from x) to 'out/x.csv' (header)",
                Statement::Export("out/x.csv".into()),
            ),
            (
                "copy into @files/dev/x from x header = true",
                Statement::Export("@files/dev/x".into()),
            ),
            (
                "create table index as select 1",
                write("index", false, false),
            ),
            (
                "with a as (select 'insert') select * from a",
                Statement::Query,
            ),
        ] {
            assert_eq!(kinds(sql), [expected], "{sql}");
        }
    }

    #[test]
    fn what_may_write_elsewhere_is_not_understood() {
        for sql in [
            "call publish()",
            "do $$ begin insert into a.b select 1; end $$",
            "select * into a.b from x",
            "alter table dev.a swap with prod.a",
            "alter table dev.a set schema prod",
            "truncate dev.a, prod.a",
            "drop schema prod cascade",
            "begin insert into a.b select 1",
        ] {
            assert!(matches!(kinds(sql)[..], [Statement::Unknown(_)]), "{sql}");
        }
    }
}
