//! `on n.kind = 'book' and n.item_id = b.id` has the key `case when kind = 'book' then item_id end`.
//!
//! Samples compare keys by plain equality, so each special case is written into the key itself.

use super::link::CandidateLink;
use super::meetings::Meeting;
use crate::heuristics::looks_like_date;
use crate::lineage::sql::outline::{BlockId, Effect, Test};
use crate::lineage::trace::guards::guarded;
use crate::lineage::trace::origins::ValueOrigin;
use crate::lineage::trace::resolve::Resolver;
use crate::lineage::trace::unique_keys::{TracedKey, UniqueKeys};
use crate::project::TableId;

/// What stands for null on both sides of a null-safe join.
const NULL_KEY: &str = "'<null>'";

/// `id` is the select that `meetings` stand in.
pub(crate) fn spell(
    resolver: &mut Resolver,
    keys: &UniqueKeys,
    id: BlockId,
    meetings: &[Meeting],
    candidate: &mut CandidateLink,
) {
    let (link, clause) = (&mut candidate.link, candidate.clause);
    let parents = [
        parent(keys, &link.from, &link.to),
        parent(keys, &link.to, &link.from),
    ];
    let is_null_safe = candidate
        .comparisons
        .iter()
        .any(|&(meeting, _)| meetings[meeting].test == Test::NullSafe);
    for (key, parent) in [&mut link.from, &mut link.to].into_iter().zip(parents) {
        for origin in &mut key.parts {
            let mut conditions = cast_guards(resolver, id, clause, origin);
            if let Some(parent) = parent {
                conditions.extend(kinds(resolver, keys, id, clause, origin, parent));
            }
            if let Some(part) = guarded(&origin.part, conditions) {
                origin.part = part.into();
            }
            let text = &resolver.catalog.grammar.warehouse.text;
            if is_null_safe
                && let Some(part) = origin
                    .part
                    .wrapped(&format!("coalesce({text}, {NULL_KEY})"), &[])
            {
                origin.part = part.into();
            }
        }
    }
}

/// The table of `other`, if that is the parent and `key` does not name it, as `owner_id` does not.
fn parent(keys: &UniqueKeys, key: &TracedKey, other: &TracedKey) -> Option<TableId> {
    // `identifies` remembers its answers, so it goes before the costly look at names.
    let may_vary = key.parts.len() == 1
        && keys.identifies(other, key)
        && !keys.identifies(key, other)
        && !keys.is_named_after(key.table, &key.base_columns(), other.table);
    may_vary.then_some(other.table)
}

/// The conditions that say that the key refers to `parent`, and to no other table.
fn kinds(
    resolver: &mut Resolver,
    keys: &UniqueKeys,
    id: BlockId,
    clause: Option<usize>,
    key: &ValueOrigin,
    parent: TableId,
) -> Vec<ValueOrigin> {
    let tells_kind = |condition: &ValueOrigin, in_join| {
        let expression = &condition.part.expression;
        let text = expression.sql.split('\'').nth(1).unwrap_or_default();
        match (&expression.columns[..], &key.part.base_columns[..]) {
            ([column], [own]) if condition.part.effect() == Effect::Equal && column != own => {
                keys.names.tells_kind(column, text, own, parent, in_join)
            }
            _ => false,
        }
    };
    let reading = key.route.reading;
    let mut found = resolver.passed(id, reading);
    found.retain(|condition| tells_kind(condition, false));
    if let Some(clause) = clause {
        let asked = resolver.asked(id, clause, reading);
        found.extend(
            asked
                .into_iter()
                .filter(|condition| tells_kind(condition, true)),
        );
    }
    found
}

/// The conditions that may keep text of the wrong form away from the key's cast.
fn cast_guards(
    resolver: &mut Resolver,
    id: BlockId,
    clause: Option<usize>,
    key: &ValueOrigin,
) -> Vec<ValueOrigin> {
    let Some((select, reading)) = key.route.cast else {
        return Vec::new();
    };
    let mut found = resolver.passed(select, reading);
    if let Some(clause) = clause.filter(|_| select == id) {
        found.extend(resolver.asked(id, clause, reading));
    }
    found.retain(|condition| {
        let own = &condition.part.expression;
        let reads_key = own
            .columns
            .iter()
            .any(|column| key.part.expression.columns.contains(column));
        // A date range and a loader's own column, such as `_deleted`, say nothing of the key's form.
        let is_unrelated = own
            .columns
            .iter()
            .all(|column| column.starts_with('_') || looks_like_date(column));
        let is_null_test =
            matches!(&own.columns[..], [column] if own.sql == format!("({column} is not null)"));
        !is_null_test
            && condition.part.effect() != Effect::Range
            && (reads_key || !(is_unrelated || key.part.is_date))
    });
    found
}
