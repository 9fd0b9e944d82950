//! `on o.id = l.order_id and o.region = l.region`, between two unions, joins each branch to that of its own region.
//!
//! Where `region` is a tag such as `'eu'`, that is certain. Where it is a label that cannot be worked
//! out, such as a piece of `_dbt_source_relation`, tables are paired by the names of their sources.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::connected::Connected;
use super::constant_parts::ConstantPart;
use super::link::{CandidateLink, JoinLink};
use super::meetings::Meeting;
use super::pairs::OriginPair;
use crate::heuristics::{shared_words, telling_words};
use crate::lineage::sql::outline::Test;
use crate::lineage::trace::union_tags::{TagKind, Tags};
use crate::lineage::trace::values::{InputId, ValueId, Values};
use crate::project::{Project, TableId};

/// What the meetings of one select say about the branches of unions.
pub(crate) struct UnionBranches<'a> {
    values: &'a Values,
    meetings: &'a [Meeting],
    /// The equalities of tags.
    by_tag: Vec<TagEquality<'a>>,
    /// The equalities of labels that are computed from the names of relations.
    by_relation: Vec<TagEquality<'a>>,
    /// The equalities that a null fails, each with the branches that have one.
    nulls: Vec<(&'a Meeting, ConstantPart)>,
    /// The inputs between which labels are compared.
    labelled_inputs: Vec<Option<(InputId, InputId)>>,
    /// Each meeting's position, with each of its readings whose relation's name is compared.
    labelled_readings: FxHashSet<(usize, u64)>,
}

/// An equality whose sides both have a tag, in some branch of a union at least.
struct TagEquality<'a> {
    meeting: &'a Meeting,
    left: Tags,
    right: Tags,
}

/// For each equality of tags, the tag of each reading on the left and on the right of a meeting.
pub(crate) struct ReadingTags(Vec<[FxHashMap<u64, u64>; 2]>);

impl ReadingTags {
    /// False for the `'eu'` branch on the left and the `'us'` branch on the right.
    pub(crate) fn can_meet(&self, left: u64, right: u64) -> bool {
        self.0.iter().all(
            |[lefts, rights]| match (lefts.get(&left), rights.get(&right)) {
                (Some(left_tag), Some(right_tag)) => left_tag == right_tag,
                _ => true,
            },
        )
    }
}

impl<'a> UnionBranches<'a> {
    pub(crate) fn new(values: &'a Values, meetings: &'a [Meeting]) -> Self {
        Self {
            values,
            meetings,
            by_tag: tag_equalities(meetings, |side| Tags::of(values, side, TagKind::Text)),
            by_relation: tag_equalities(meetings, |side| Tags::of(values, side, TagKind::Relation)),
            nulls: meetings
                .iter()
                .filter(|own| own.test == Test::Equal && own.arm == 0 && own.inputs.is_some())
                .map(|own| (own, ConstantPart::of(values, own, TagKind::Null)))
                .collect(),
            labelled_inputs: Vec::new(),
            labelled_readings: FxHashSet::default(),
        }
    }

    /// The tags that are compared between the same two inputs as `meeting`.
    pub(crate) fn tags_beside(&self, meeting: &Meeting) -> ReadingTags {
        let mut tags = Vec::new();
        for TagEquality { left, right, .. } in self
            .by_tag
            .iter()
            .filter(|tag| tag.meeting.inputs == meeting.inputs)
        {
            tags.push([
                left.readings(self.values, meeting.left),
                right.readings(self.values, meeting.right),
            ]);
        }
        ReadingTags(tags)
    }

    /// The readings in `meeting` for which another part of the key is null.
    pub(crate) fn null_readings(&self, meeting: &Meeting) -> FxHashSet<u64> {
        let mut readings = FxHashSet::default();
        for (other, nulls) in &self.nulls {
            if other.inputs == meeting.inputs && !std::ptr::eq(*other, meeting) {
                readings.extend(nulls.readings(self.values, meeting));
            }
        }
        readings
    }

    /// Records which labels bear on the equality at `index`. `has_labels` says that it compares some itself.
    pub(crate) fn note_labels(&mut self, index: usize, has_labels: bool) {
        let meeting = &self.meetings[index];
        let compares_tags = self
            .by_tag
            .iter()
            .any(|tag| std::ptr::eq(tag.meeting, meeting));
        if has_labels && !compares_tags {
            self.labelled_inputs.push(meeting.inputs);
        }
        for reading in self.readings_with_equal_relations(meeting) {
            self.labelled_readings.insert((index, reading));
        }
    }

    /// The readings in `meeting` whose relations' names have to agree. They may do so through an earlier
    /// input: after `a.rel = b.rel` and `a.rel = c.rel`, those of `b.x = c.x` agree too.
    fn readings_with_equal_relations(&self, meeting: &Meeting) -> Vec<u64> {
        let later_input = |meeting: &Meeting| meeting.inputs.map(|(_, later)| later);
        let mut connected = Connected::default();
        let mut labels = Vec::new();
        for equality in &self.by_relation {
            if later_input(equality.meeting) <= later_input(meeting) {
                connected.connect(equality.meeting.inputs);
                labels.push((self.values.input(equality.meeting.left), &equality.left));
                labels.push((self.values.input(equality.meeting.right), &equality.right));
            }
        }
        if !connected.has(meeting.inputs) {
            return Vec::new();
        }
        let mut readings = Vec::new();
        for side in [meeting.left, meeting.right] {
            if let Some((_, tags)) = labels
                .iter()
                .find(|(input, _)| *input == self.values.input(side))
            {
                readings.extend(tags.readings(self.values, side).into_keys());
            }
        }
        readings
    }

    /// Where labels are compared, `shop_eu.orders` keeps its link to `shop_eu.lines` and loses that to `shop_us.lines`.
    pub(crate) fn keep_like_sources(
        &self,
        candidates: impl Iterator<Item = CandidateLink>,
        project: &Project,
    ) -> Vec<CandidateLink> {
        let (labelled, mut kept): (Vec<_>, Vec<_>) =
            candidates.partition(|candidate| self.is_labelled(candidate));
        let mut likenesses = FxHashMap::default();
        let mut likeness = |JoinLink { from, to, .. }: &JoinLink| {
            let count = || {
                shared_words(
                    &project.tables[from.table].source,
                    &project.tables[to.table].source,
                )
            };
            *likenesses
                .entry((from.table, to.table))
                .or_insert_with(count)
        };
        let mut best: FxHashMap<_, usize> = FxHashMap::default();
        for candidate in &labelled {
            for end in ends(candidate) {
                let best = best.entry(end).or_default();
                *best = likeness(&candidate.link).max(*best);
            }
        }
        for candidate in labelled {
            let own = likeness(&candidate.link);
            if ends(&candidate).iter().all(|end| best[end] == own) {
                kept.push(candidate);
            }
        }
        kept
    }

    fn is_labelled(&self, candidate: &CandidateLink) -> bool {
        self.labelled_inputs
            .contains(&self.meetings[candidate.first_meeting()].inputs)
            || ends(candidate)
                .iter()
                .all(|end| self.labelled_readings.contains(end))
    }
}

/// Between a union of `north_lines` and `south_lines` and one of `north_orders` and `south_orders`, keeps the
/// pairs of one shard. Shards with a number in their name may be years, whose rows do meet.
pub(crate) fn keep_like_shards(pairs: &mut Vec<OriginPair>, project: &Project) {
    let tables = |side: fn(&OriginPair) -> TableId| -> Vec<_> {
        pairs
            .iter()
            .map(side)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    };
    let (lefts, rights) = (
        tables(|pair| pair.left.table),
        tables(|pair| pair.right.table),
    );
    if lefts.len() < 2 || lefts.len() != rights.len() || lefts == rights {
        return;
    }
    let names = [&lefts, &rights].map(|side| {
        side.iter()
            .map(|&table| project.tables[table].id())
            .collect::<Vec<_>>()
    });
    let (own, other) = (telling_words(&names[0]), telling_words(&names[1]));
    let shards: BTreeSet<_> = own.iter().collect();
    let has_number = own
        .iter()
        .flatten()
        .any(|word| word.contains(char::is_numeric));
    if has_number || shards.len() < own.len() || shards != other.iter().collect() {
        return;
    }
    let shard: FxHashMap<_, _> = lefts
        .iter()
        .zip(&own)
        .chain(rights.iter().zip(&other))
        .collect();
    pairs.retain(|pair| shard[&pair.left.table] == shard[&pair.right.table]);
}

/// For each side of a link, its meeting's position and its reading.
fn ends(candidate: &CandidateLink) -> [(usize, u64); 2] {
    [&candidate.link.from, &candidate.link.to].map(|key| (candidate.first_meeting(), key.reading()))
}

fn tag_equalities(meetings: &[Meeting], tags_of: impl Fn(ValueId) -> Tags) -> Vec<TagEquality<'_>> {
    let mut found = Vec::new();
    for meeting in meetings
        .iter()
        .filter(|meeting| meeting.is_equality() && meeting.arm == 0)
    {
        let (left, right) = (tags_of(meeting.left), tags_of(meeting.right));
        if !left.is_empty() && !right.is_empty() {
            found.push(TagEquality {
                meeting,
                left,
                right,
            });
        }
    }
    found
}
