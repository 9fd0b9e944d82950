//! `from lines l join orders o on l.order_id = o.id` gives a link, as does a `relationships` test on `order_id`.

use std::collections::BTreeSet;

use super::bridges::Bridges;
use super::link::JoinLink;
use super::prune::Pruner;
use super::{candidates, meetings, untraced};
use crate::lineage::Gap;
use crate::lineage::sql::outline::selects;
use crate::lineage::trace::resolve::Resolver;
use crate::lineage::trace::unique_keys::UniqueKeys;
use crate::project::NodeId;

/// What a candidate takes of the resolver's budget.
const CANDIDATE_COST: usize = 100;

#[derive(Default)]
pub(crate) struct FoundLinks {
    pub links: Vec<JoinLink>,
    pub gaps: Vec<Gap>,
    /// The nodes with joins that were reached after the resolver's budget was spent.
    pub cut_short: BTreeSet<NodeId>,
}

/// The links of every declared relationship and every select.
pub(crate) fn links(resolver: &mut Resolver, keys: &UniqueKeys) -> FoundLinks {
    let mut found = FoundLinks::default();
    let mut pruner = Pruner::new(keys);
    for relationship in &resolver.catalog.project.relationships {
        let meetings = meetings::of_relationship(resolver, relationship);
        let candidates = candidates::of_meetings(resolver, &meetings);
        found.links.extend(pruner.prune(candidates.links));
    }

    let mut bridges = Bridges::default();
    for (id, select) in selects(resolver.outlines) {
        let meetings = meetings::of_select(resolver, id, select);
        let candidates = candidates::of_meetings(resolver, &meetings);
        found.gaps.extend(untraced::of_meetings(
            resolver,
            id.node,
            &meetings,
            &candidates.unlinked,
            candidates.connected,
        ));
        resolver.spend(CANDIDATE_COST * candidates.links.len());
        if resolver.is_exhausted() && !select.comparisons.is_empty() {
            found.cut_short.insert(id.node);
        }
        bridges.add(&candidates.links);
        found.links.extend(pruner.prune(candidates.links));
    }
    found.links.extend(bridges.into_links());
    untraced::keep_first_of_each(&mut found.gaps);
    found
}
