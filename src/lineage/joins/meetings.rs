//! In `from a join b on a.x = b.y and a.z = a.w`, `a.x = b.y` is a meeting. `a.z = a.w` stays within one input.

use super::link::Basis;
use crate::lineage::sql::outline::{Attachment, BlockId, Comparison, Select};
use crate::lineage::trace::resolve::Resolver;
use crate::lineage::trace::values::{InputId, ValueId};
use crate::project::{NodeKind, Relationship};
use crate::support::diagnostic::Location;

/// A comparison between two inputs, with the one that the query starts from on the left.
pub(crate) struct Meeting {
    pub left: ValueId,
    pub right: ValueId,
    pub equal: bool,
    /// As in [`Comparison`].
    pub clause: Option<usize>,
    /// As in [`Comparison`].
    pub arm: usize,
    /// The earlier input first. `None` where it is unknown which input a column belongs to.
    pub inputs: Option<(InputId, InputId)>,
    pub basis: Basis,
    pub in_test: bool,
    pub location: Location,
}

pub(crate) fn of_select(resolver: &mut Resolver, id: BlockId, select: &Select) -> Vec<Meeting> {
    let mut implied = Vec::new();
    for &(input, line) in &select.naturals {
        implied.extend(resolver.natural(id, select, input, line));
    }
    let comparisons = select.comparisons.iter().chain(&implied);
    comparisons
        .filter_map(|comparison| of_comparison(resolver, id, select, comparison))
        .collect()
}

/// One meeting for each pair of columns, as if they all stood in one `on`.
pub(crate) fn of_relationship(
    resolver: &mut Resolver,
    relationship: &Relationship,
) -> Vec<Meeting> {
    let mut meetings = Vec::new();
    for (child, parent) in relationship
        .child_columns
        .iter()
        .zip(&relationship.parent_columns)
    {
        meetings.push(Meeting {
            left: resolver.declared(relationship.child, child),
            right: resolver.declared(relationship.parent, parent),
            equal: true,
            clause: Some(0),
            arm: 0,
            inputs: None,
            basis: Basis::Declared,
            in_test: false,
            location: relationship.location.clone(),
        });
    }
    meetings
}

/// `None` where the comparison looks at one input only.
fn of_comparison(
    resolver: &mut Resolver,
    id: BlockId,
    select: &Select,
    comparison: &Comparison,
) -> Option<Meeting> {
    let &Comparison {
        equal, clause, arm, ..
    } = comparison;
    let [left, right] =
        sides(resolver, id, select, comparison).map(|value| resolver.compared(id, clause, value));
    let node = &resolver.catalog.project.nodes[id.node];
    let mut meeting = Meeting {
        left,
        right,
        equal,
        clause,
        arm,
        inputs: None,
        basis: Basis::Inner,
        in_test: node.kind == NodeKind::Test,
        location: Location::new(&node.file.path, comparison.left.first_column()?.line),
    };
    let (Some(left_input), Some(right_input)) =
        (resolver.values.input(left), resolver.values.input(right))
    else {
        let is_meant_to_join = clause.is_some() || (equal && has_cross_join(select));
        return if is_meant_to_join {
            Some(meeting)
        } else {
            None
        };
    };
    if left_input == right_input {
        return None;
    }

    let (earlier, later) = (left_input.min(right_input), left_input.max(right_input));
    let attachment = resolver.select(later.select)?.inputs[later.index].attachment;
    let (start, basis) = match attachment {
        // A correlated subquery runs for each row of the select around it.
        _ if earlier.select != later.select => (earlier, Basis::Preserved),
        Attachment::Left | Attachment::Subquery => (earlier, Basis::Preserved),
        Attachment::Right => (later, Basis::Preserved),
        Attachment::Cross | Attachment::Inner => (earlier, Basis::Inner),
    };
    if start != left_input {
        (meeting.left, meeting.right) = (right, left);
    }
    Some(Meeting {
        inputs: Some((earlier, later)),
        basis,
        ..meeting
    })
}

/// The values of the two sides. In `from a join b on a.id = a_id`, either table may have `a_id`.
/// The equality is there to join, so the column is looked up again, avoiding the other side's input.
fn sides(
    resolver: &mut Resolver,
    id: BlockId,
    select: &Select,
    comparison: &Comparison,
) -> [ValueId; 2] {
    let terms = [&comparison.left, &comparison.right];
    let mut values = terms.map(|term| resolver.value(term, None));
    let is_meant_to_join =
        comparison.clause.is_some() || has_cross_join(select) || select.outer.is_some();
    if !comparison.equal || !is_meant_to_join {
        return values;
    }
    let no_input = InputId {
        select: id,
        index: usize::MAX,
    };
    for side in [1, 0] {
        let own = resolver.values.input(values[side]);
        let other = resolver.values.input(values[1 - side]);
        if own.is_none() || own == other {
            values[side] = resolver.value(terms[side], Some(other.unwrap_or(no_input)));
        }
    }
    values
}

/// `from a, b` has its join in `where`.
fn has_cross_join(select: &Select) -> bool {
    select
        .inputs
        .iter()
        .skip(1)
        .any(|input| input.attachment == Attachment::Cross)
}
