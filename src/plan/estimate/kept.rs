//! The share of its rows that each sample keeps, taking each value of a key to have as many rows as the next.

use std::collections::BTreeMap;

use petgraph::algo::toposort;
use petgraph::graph::DiGraph;

use super::{Sizes, days_of, is_bounded};
use crate::lineage::Key;
use crate::plan::{Match, Pick, Reason, Sample, Stage};
use crate::project::TableId;
use crate::support::date_type::DateType;

#[derive(Clone, Copy)]
pub(super) struct Kept {
    pub share: f64,
    /// The factor of `share` that a range accounts for, which a follower's range must not apply again.
    in_range: f64,
    pub at_most: bool,
    pub main_referrer: Option<TableId>,
}

impl Kept {
    fn of(share: f64) -> Self {
        Self {
            share,
            in_range: 1.0,
            at_most: false,
            main_referrer: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// The rows that a table keeps for its own reasons.
    Own,
    All,
}

/// A table is left out if its share rests on a size that is not recorded.
pub(super) fn shares(sizes: &Sizes) -> BTreeMap<TableId, Kept> {
    let mut counter = Counter {
        sizes,
        known: BTreeMap::new(),
    };
    for (table, part) in counter.in_order() {
        let kept = sizes.plan.sample(table).and_then(|sample| match part {
            _ if sample.hand_written => None,
            // A copy of a follower still has only the rows that match.
            _ if sizes.is_copied(sample) && sample.leaders().next().is_none() => {
                Some(Kept::of(1.0))
            }
            Part::Own => counter.own(table, sample),
            Part::All => counter.all(table, sample),
        });
        if let Some(kept) = kept {
            counter.known.insert((table, part), kept);
        }
    }
    let finals = counter.known.into_iter();
    finals
        .filter(|((_, part), _)| *part == Part::All)
        .map(|((table, _), kept)| (table, kept))
        .collect()
}

struct Counter<'a> {
    sizes: &'a Sizes<'a>,
    known: BTreeMap<(TableId, Part), Kept>,
}

impl Counter<'_> {
    /// Each part after those that it reads, as dbt builds them.
    fn in_order(&self) -> Vec<(TableId, Part)> {
        let mut graph = DiGraph::<_, ()>::new();
        let mut nodes = BTreeMap::new();
        for (table, ..) in self.sizes.plan.samples() {
            for part in [(table, Part::Own), (table, Part::All)] {
                nodes.insert(part, graph.add_node(part));
            }
        }
        for (table, _, sample) in self.sizes.plan.samples() {
            let (own, all) = (nodes[&(table, Part::Own)], nodes[&(table, Part::All)]);
            graph.add_edge(own, all, ());
            let leaders = sample.leaders().map(|leader| (leader, own));
            for (found, reader) in leaders.chain(sample.referrers.iter().map(|found| (found, all)))
            {
                if let Some(&read) = self.part_of(found).and_then(|part| nodes.get(&part)) {
                    graph.add_edge(read, reader, ());
                }
            }
        }
        let order = toposort(&graph, None).unwrap_or_default();
        order.into_iter().map(|node| graph[node]).collect()
    }

    /// `None` for a real table.
    fn part_of(&self, found: &Match) -> Option<(TableId, Part)> {
        let has_draft = self.sizes.plan.sample(found.table)?.draft.is_some();
        match found.stage {
            Stage::Real => None,
            Stage::Draft if has_draft => Some((found.table, Part::Own)),
            Stage::Draft | Stage::Final => Some((found.table, Part::All)),
        }
    }

    fn kept_of(&self, found: &Match) -> Option<Kept> {
        match self.part_of(found) {
            Some(part) => self.known.get(&part).copied(),
            None => Some(Kept::of(1.0)),
        }
    }

    fn own(&self, table: TableId, sample: &Sample) -> Option<Kept> {
        let in_range = self.in_range(table, sample);
        let mut own = Kept::of(0.0);
        own.at_most = in_range.is_none() || sample.filter.is_some();
        for reason in &sample.own {
            let picked = match &reason.pick {
                // They are drawn at the share that is counted for the rows with a parent.
                Pick::Orphans(_) => continue,
                Pick::Rows(_) | Pick::Values(_) => Kept::of(sample.percent / 100.0),
                Pick::Follows(leader) if leader.has_parent => self.kept_of(leader)?,
                Pick::Follows(leader) => self.matched(table, leader, self.kept_of(leader)?)?,
            };
            let narrowest = picked.in_range.min(in_range.unwrap_or(1.0));
            own.share +=
                self.applies_to(table, reason) * picked.share * narrowest / picked.in_range;
            own.in_range = own.in_range.min(narrowest);
            own.at_most |= picked.at_most;
        }
        own.share = own.share.min(1.0);
        Some(own)
    }

    fn all(&self, table: TableId, sample: &Sample) -> Option<Kept> {
        let mut all = *self.known.get(&(table, Part::Own))?;
        let mut largest = all.share;
        for referrer in &sample.referrers {
            let mut theirs = self.kept_of(referrer)?;
            let is_alike = self.goes_by_same_draw(table, sample, referrer);
            if is_alike {
                theirs.in_range = 1.0;
            }
            let mut referred = self.matched(table, referrer, theirs)?;
            if sample.bounds_referred_rows {
                referred.share *= (all.in_range / theirs.in_range).min(1.0);
            }
            if referred.share > largest {
                largest = referred.share;
                all.main_referrer = Some(referrer.table);
            }
            all.at_most |= referred.at_most;
            all.share = if is_alike {
                all.share.max(referred.share)
            } else {
                1.0 - (1.0 - all.share) * (1.0 - referred.share)
            };
        }
        Some(all)
    }

    /// The share of `table` whose key is among those of the kept rows of another table.
    ///
    /// If a part has 30 lines and 5% of the lines are kept, it is missed with a chance of 0.95^30.
    fn matched(&self, table: TableId, found: &Match, theirs: Kept) -> Option<Kept> {
        let their_rows =
            self.sizes.rows(found.table)? * (1.0 - self.nulls(found.table, &found.theirs));
        let own_values = self.values(table, &found.own).or(self.sizes.rows(table))?;
        let measured = self.values(found.table, &found.theirs);
        let their_values = measured.unwrap_or(their_rows.min(own_values)).max(1.0);
        let rows_each = (their_rows / their_values).max(1.0);
        let hit = |chance: f64| 1.0 - (1.0 - chance).powf(rows_each);
        let share_of_values = if self.is_drawn_by_key(found) {
            // A value's rows are drawn together, and only the range parts them.
            (theirs.share / theirs.in_range).min(1.0) * hit(theirs.in_range)
        } else {
            hit(theirs.share)
        };
        Some(Kept {
            share: share_of_values * (their_values / own_values.max(1.0)).min(1.0),
            at_most: theirs.at_most || measured.is_none(),
            ..Kept::of(0.0)
        })
    }

    /// Whether the other table's rows are kept by a key within the one that it is matched on.
    fn is_drawn_by_key(&self, found: &Match) -> bool {
        let sample = self.sizes.plan.sample(found.table);
        let key = sample.and_then(|sample| key_of(sample.own.first()?));
        found.stage != Stage::Real
            && key.is_some_and(|key| key.iter().all(|part| found.theirs.contains(part)))
    }

    /// Whether a referrer mostly refers to rows that the table keeps anyway.
    fn goes_by_same_draw(&self, table: TableId, sample: &Sample, referrer: &Match) -> bool {
        let leader = |sample: &Sample| sample.leaders().next().map(|leader| leader.table);
        let theirs = self.sizes.plan.sample(referrer.table).map(leader);
        !sample.own.is_empty()
            && self.is_drawn_by_key(referrer)
            && (theirs == Some(Some(table)) || theirs == Some(leader(sample)))
    }

    /// The share of the rows that a reason can keep. A key that is not measured counts as never null.
    fn applies_to(&self, table: TableId, reason: &Reason) -> f64 {
        let nulls = reason.where_null.iter().map(|key| self.nulls(table, key));
        let with_key = key_of(reason).map_or(1.0, |key| 1.0 - self.nulls(table, key));
        nulls.fold(1.0, f64::min) * with_key
    }

    fn nulls(&self, table: TableId, key: &Key) -> f64 {
        let measured = self.sizes.key(table, key).and_then(|key| key.null_share);
        measured.unwrap_or(0.0).clamp(0.0, 1.0)
    }

    fn values(&self, table: TableId, key: &Key) -> Option<f64> {
        let measured = self.sizes.key(table, key).filter(|key| !key.partial)?;
        Some(measured.distinct? as f64)
    }

    /// The share of the table's days that its range covers, by its partitions or by its count of dates.
    fn in_range(&self, table: TableId, sample: &Sample) -> Option<f64> {
        if !is_bounded(sample.range) || self.sizes.is_copied(sample) {
            return Some(1.0);
        }
        let date = self.sizes.plan.tables[&table].date.as_ref()?;
        let partitioned = self.sizes.partitioned_by_date(table);
        let spanned = match partitioned.and_then(|facts| facts.partition.as_ref()?.days) {
            Some(days) => days as f64,
            None if date.data_type == Some(DateType::Date) => {
                self.values(table, &vec![date.value.clone()])?
            }
            None => return None,
        };
        Some((f64::from(days_of(sample.range)?.max(1)) / spanned.max(1.0)).min(1.0))
    }
}

/// The key by which a reason keeps rows.
fn key_of(reason: &Reason) -> Option<&Key> {
    match &reason.pick {
        Pick::Rows(_) | Pick::Orphans(_) => None,
        Pick::Values(draw) => Some(&draw.key),
        Pick::Follows(leader) => Some(&leader.own),
    }
}
