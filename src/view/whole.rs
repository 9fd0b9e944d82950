//! The tables that stay whole, by kind of reason.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::TableView;
use super::page::{Page, dim, located, some_of};
use crate::support::diagnostic::count;

const SMALL: &str = "small";

/// For the reasons that name a model, a table or a number: a phrase in them, and what they have in common.
const KINDS: [(&str, &str); 14] = [
    ("small: ", SMALL),
    (
        ", a place not shown to be ",
        "feeds a place that may not be dev's own",
    ),
    (
        " runs SQL that may write anywhere",
        "feeds SQL that may write anywhere",
    ),
    ("the project builds it, as ", "the project builds it"),
    (" is whole and refers to it", "a whole table refers to it"),
    (
        " is whole, and a model goes on ",
        "a model goes on into it from a whole table",
    ),
    (
        " the join cannot be traced",
        "looked up by a join that cannot be traced",
    ),
    (
        ", which a copy would lack",
        "a model uses a pseudo column of it",
    ),
    (
        " qualifies columns with ",
        "a model qualifies columns with its name",
    ),
    (" depends on its schema or ", "a model depends on its name"),
    (
        " reads it through a package",
        "read where the switch does not reach",
    ),
    (
        "a test looks up every row ",
        "a test on a source looks rows up in it",
    ),
    (
        ", which is sampled by hand",
        "it joins a table that is sampled by hand",
    ),
    (
        "it is marked as protected",
        "protected, with no key to draw by",
    ),
];

/// Any other reason is its own kind.
pub(super) fn kind(table: &TableView) -> &str {
    let mut kinds = KINDS.iter();
    let found = kinds.find(|(phrase, _)| table.reason.contains(phrase));
    found.map_or(&table.reason, |(_, kind)| kind)
}

/// Whether a `role` in `thimble.yml` would get it a sample.
pub(super) fn yields_to_role(table: &TableView) -> bool {
    matches!(
        kind(table),
        SMALL | "set in thimble.yml" | "only Python models read it"
    )
}

/// Each kind names so many `tables`, and spells out so many of its `reasons`.
pub(super) fn write_whole(page: &mut Page, tables: &[&TableView], named: usize, reasons: usize) {
    let whole: Vec<_> = tables
        .iter()
        .copied()
        .filter(|table| table.sample.is_none())
        .collect();
    if whole.is_empty() {
        return;
    }
    page.title("Whole: dev reads the real table");
    for (kind, tables) in grouped(&whole, kind) {
        let names: Vec<_> = tables.iter().map(|table| &table.id).collect();
        let size = count(tables.len(), "table");
        page.line(2, &format!("{kind} ({size}): {}", some_of(&names, named)));
        if kind == SMALL {
            continue;
        }
        let mut last_remedy = None;
        let alike = grouped(&tables, |table| &table.reason);
        for &(reason, ref same) in alike.iter().take(reasons) {
            let table = same[0];
            if reason != kind || table.remedy.is_some() {
                let example = format!("{}: {reason}", table.id);
                page.line(4, &dim(&located(&example, table.evidence.as_ref())));
            }
            if let Some(remedy) = table
                .remedy
                .as_ref()
                .filter(|&new| Some(new) != last_remedy)
            {
                page.line(4, &dim(&format!("to change that, {remedy}")));
                last_remedy = Some(remedy);
            }
        }
        if alike.len() > reasons {
            let others = count(alike.len() - reasons, "more reason");
            page.line(4, &dim(&format!("and {others} of this kind")));
        }
    }
}

/// The largest group first.
fn grouped<'a>(
    tables: &[&'a TableView],
    by: impl Fn(&'a TableView) -> &'a str,
) -> Vec<(&'a str, Vec<&'a TableView>)> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for &table in tables {
        groups.entry(by(table)).or_default().push(table);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, tables)| Reverse(tables.len()));
    groups
}
