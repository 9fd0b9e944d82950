//! `from events e join periods p on e.at < p.ends_at` has no key, and is reported as an untraced join.

use super::connected::Connected;
use super::meetings::Meeting;
use crate::lineage::trace::resolve::Resolver;
use crate::lineage::{Gap, GapCause};
use crate::project::NodeId;

/// The `unlinked` ones of a select's `meetings`, except those between inputs that are `connected` already.
pub(crate) fn of_meetings(
    resolver: &Resolver,
    node: NodeId,
    meetings: &[Meeting],
    unlinked: &[&Meeting],
    mut connected: Connected,
) -> Vec<Gap> {
    // A meeting between unknown inputs is taken for a filter if its clause has a traced one too.
    let has_traced = |clause| {
        meetings
            .iter()
            .any(|other| other.clause == clause && connected.has(other.inputs))
    };
    let mut suspects = unlinked.to_vec();
    suspects.retain(|meeting| meeting.inputs.is_some() || !has_traced(meeting.clause));

    let mut found = Vec::new();
    for meeting in suspects {
        if !connected.has(meeting.inputs)
            && let Some(join) = between_tables(resolver, node, meeting)
        {
            connected.connect(meeting.inputs);
            found.push(join);
        }
    }
    found
}

/// `None` unless each side reads a table that the other does not.
fn between_tables(resolver: &Resolver, node: NodeId, meeting: &Meeting) -> Option<Gap> {
    let writer = resolver.writer();
    let mut left = writer.tables(meeting.left);
    let mut right = writer.tables(meeting.right);
    // In `from a join b on x = y`, each column may be from any input. The last is the one being joined.
    if meeting.inputs.is_none() && left == right {
        let (_, any_input) = writer.values.split(meeting.right);
        let last_input = writer.values[any_input].parts().last()?;
        right = writer.tables(*last_input);
        left.retain(|table| !right.contains(table));
    }
    let only_left: Vec<_> = left.difference(&right).copied().collect();
    let only_right: Vec<_> = right.difference(&left).copied().collect();
    if only_left.is_empty() || only_right.is_empty() {
        return None;
    }
    Some(Gap {
        from: only_left,
        looked_up: only_right,
        node,
        cause: if meeting.equal {
            GapCause::ComputedKey
        } else {
            GapCause::NoEquality
        },
        evidence: meeting.location.clone(),
    })
}

/// Sorts, and keeps one gap for each line and two groups of tables.
pub(crate) fn keep_first_of_each(gaps: &mut Vec<Gap>) {
    gaps.sort_by(|a, b| {
        (&a.evidence, &a.from, &a.looked_up).cmp(&(&b.evidence, &b.from, &b.looked_up))
    });
    gaps.dedup_by(|a, b| {
        (&a.evidence, &a.from, &a.looked_up) == (&b.evidence, &b.from, &b.looked_up)
    });
}
