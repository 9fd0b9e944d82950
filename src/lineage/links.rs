//! Finds the joins that each select and each declared relationship shows.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::UntracedJoin;
use super::bridges::Bridges;
use super::filters::{self, Filter};
use super::keys::{Keys, TracedKey};
use super::origins::Origin;
use super::outline::{Attachment, BlockId, Comparison, Select, selects};
use super::pairs::{Equality, Pair, pairs};
use super::resolve::Resolver;
use super::tags::Tags;
use super::values::{InputId, ValueId, Values};
use crate::diagnostic::Location;
use crate::project::{NodeId, NodeKind};

/// What a draft takes of the resolver's budget.
const DRAFT_COST: usize = 100;

/// Two keys that one place in the project compares.
#[derive(Clone, Debug)]
pub struct Link {
    /// The child of a relationship, or the side that a query starts from.
    pub from: TracedKey,
    pub to: TracedKey,
    pub basis: Basis,
    /// It stands in a singular test, which says less about the project than a model does.
    pub in_test: bool,
    pub location: Location,
}

/// The strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    Declared,
    /// The query keeps or tests each row of `from`, and looks up `to` for it.
    Preserved,
    Inner,
}

/// A link within its select, before those that only filter are dropped.
pub struct Draft {
    pub link: Link,
    /// The position of each comparison that it comes from, with its [`Pair::place`].
    pub comparisons: Vec<(usize, u64)>,
    pub clause: Option<usize>,
    pub in_arm: bool,
}

impl Draft {
    pub fn is_same_join(&self, other: &Self) -> bool {
        let inputs = |link: &Link| (link.from.input(), link.to.input());
        (self.clause.is_some() && self.clause == other.clause) || inputs(&self.link) == inputs(&other.link)
    }

    /// They come from different branches of a union, and not from different parts of a key.
    pub fn shares_comparison(&self, other: &Self) -> bool {
        self.comparisons.iter().any(|comparison| other.comparisons.contains(comparison))
    }
}

type Drafts = IndexMap<(usize, u64, u64, (usize, usize)), Draft, FxBuildHasher>;

/// A comparison between two inputs, with the one that the query starts from on the left.
struct Meeting {
    left: ValueId,
    right: ValueId,
    equal: bool,
    /// As in [`Comparison`].
    clause: Option<usize>,
    arm: usize,
    /// `None` where a column could not be placed.
    inputs: Option<(InputId, InputId)>,
    basis: Basis,
    in_test: bool,
    location: Location,
}

pub struct Links {
    pub links: Vec<Link>,
    pub untraced: Vec<UntracedJoin>,
    /// The nodes with joins that were reached after the resolver's budget was spent.
    pub cut_short: BTreeSet<NodeId>,
}

pub fn find(resolver: &mut Resolver, keys: &Keys) -> Links {
    let (mut filter, mut cut_short) = (Filter::new(keys), BTreeSet::new());
    let (mut links, mut untraced, mut bridges) = (declared(resolver, &mut filter), Vec::new(), Bridges::default());

    for (id, select) in selects(resolver.outlines) {
        let naturals = select.naturals.iter().flat_map(|&(input, line)| resolver.natural(id, select, input, line));
        let naturals: Vec<_> = naturals.collect();
        let comparisons = select.comparisons.iter().chain(&naturals);
        let meetings: Vec<_> = comparisons.filter_map(|comparison| meeting(resolver, id, select, comparison)).collect();
        let drafts = drafts(resolver, &meetings, &mut untraced);
        resolver.spend(DRAFT_COST * drafts.len());
        cut_short.extend((resolver.is_exhausted() && !select.comparisons.is_empty()).then_some(id.node));
        bridges.add(&drafts);
        links.extend(filter.joins(drafts));
    }
    links.extend(bridges.into_links());
    for join in untraced.iter_mut().filter(|join| join.left > join.right) {
        std::mem::swap(&mut join.left, &mut join.right);
    }
    untraced.sort_by(|a, b| (&a.left, &a.right, &a.evidence).cmp(&(&b.left, &b.right, &b.evidence)));
    untraced.dedup_by(|a, b| (&a.left, &a.right) == (&b.left, &b.right));
    Links { links, untraced, cut_short }
}

/// The links in one select's comparisons. Inputs that none of them ties together go to `untraced`.
fn drafts(resolver: &Resolver, meetings: &[Meeting], untraced: &mut Vec<UntracedJoin>) -> Vec<Draft> {
    let (writer, mut drafts) = (resolver.writer(), Drafts::default());
    let (mut connected, mut loose, mut labelled) = (Connected::default(), Vec::new(), Vec::new());
    let [tagged, named] = [Tags::of, Tags::of_relations].map(|read| tagged(writer.values, meetings, read));
    let mut named_readings = FxHashSet::default();
    for (index, meeting) in meetings.iter().enumerate() {
        let tags = tags_beside(writer.values, &tagged, meeting);
        named_readings
            .extend(readings_named(writer.values, &named, meeting).into_iter().map(|reading| (index, reading)));
        let can_meet = |left, right| {
            tags.iter().all(|(own, other)| own.get(&left).zip(other.get(&right)).is_none_or(|(a, b)| a == b))
        };
        let equality = meeting.equal.then(|| pairs(writer, meeting.left, meeting.right, &can_meet));
        let Equality { parts, has_labels } = equality.unwrap_or_default();
        let has_no_source = || writer.tables(meeting.left).is_empty() || writer.tables(meeting.right).is_empty();
        let is_generated = meeting.equal && parts.is_empty() && has_no_source();
        if has_labels && !tagged.iter().any(|(other, _)| std::ptr::eq(*other, meeting)) {
            labelled.push(meeting.inputs);
        }
        if parts.is_empty() && !is_generated {
            loose.push(meeting);
            continue;
        }
        connected.join(meeting.inputs);
        parts.into_iter().flatten().for_each(|pair| add(&mut drafts, pair, index, meeting));
    }
    let traced = |clause| meetings.iter().any(|other| other.clause == clause && connected.has(other.inputs));
    loose.retain(|meeting| meeting.inputs.is_some() || !traced(meeting.clause));
    for meeting in loose {
        if let Some(found) = (!connected.has(meeting.inputs)).then(|| untraced_join(resolver, meeting)).flatten() {
            connected.join(meeting.inputs);
            untraced.push(found);
        }
    }
    let is_labelled = |draft: &Draft| labelled.contains(&meetings[draft.comparisons[0].0].inputs);
    let is_named = |Draft { link, comparisons, .. }: &Draft| {
        [&link.from, &link.to].iter().all(|key| named_readings.contains(&(comparisons[0].0, key.reading())))
    };
    let (labelled, mut drafts): (Vec<_>, Vec<_>) =
        drafts.into_values().partition(|draft| is_labelled(draft) || is_named(draft));
    drafts.extend(filters::within_sources(labelled, resolver.catalog.project));
    drafts
}

type Tagged<'a> = (&'a Meeting, [Tags; 2]);
type TagsByReading = FxHashMap<u64, u64>;

/// What each tagged equality between the same inputs says of the readings on the two sides of `meeting`.
fn tags_beside(values: &Values, tagged: &[Tagged], meeting: &Meeting) -> Vec<(TagsByReading, TagsByReading)> {
    let beside = tagged.iter().filter(|(other, _)| other.inputs == meeting.inputs && meeting.equal);
    beside
        .map(|(_, [left, right])| (left.readings(values, meeting.left), right.readings(values, meeting.right)))
        .collect()
}

/// The readings in `meeting` whose relations' names have to agree, directly or through an earlier input.
fn readings_named(values: &Values, named: &[Tagged], meeting: &Meeting) -> Vec<u64> {
    let last = |meeting: &Meeting| meeting.inputs.map(|(_, last)| last);
    let earlier = || named.iter().filter(|(other, _)| meeting.equal && last(other) <= last(meeting));
    let mut connected = Connected::default();
    earlier().for_each(|(other, _)| connected.join(other.inputs));
    if !connected.has(meeting.inputs) {
        return Vec::new();
    }
    let readings = |key| {
        let mut labels = earlier().flat_map(|(other, tags)| [other.left, other.right].into_iter().zip(tags));
        labels.find(|(label, _)| values.input(*label) == values.input(key)).map(|(_, tags)| tags.readings(values, key))
    };
    [meeting.left, meeting.right].into_iter().filter_map(readings).flat_map(FxHashMap::into_keys).collect()
}

/// The equalities whose sides both have a tag, in some branch of a union at least.
fn tagged<'a>(values: &Values, meetings: &'a [Meeting], read: fn(&Values, ValueId) -> Tags) -> Vec<Tagged<'a>> {
    let equalities = meetings.iter().filter(|meeting| meeting.equal && meeting.arm == 0);
    let tags = equalities.map(|meeting| (meeting, [meeting.left, meeting.right].map(|side| read(values, side))));
    tags.filter(|(_, sides)| !sides.iter().any(Tags::is_empty)).collect()
}

fn declared(resolver: &mut Resolver, filter: &mut Filter) -> Vec<Link> {
    let mut links = Vec::new();
    for relationship in &resolver.catalog.project.relationships {
        let meeting = |(child, parent): (&String, &String)| Meeting {
            left: resolver.declared(relationship.child, child),
            right: resolver.declared(relationship.parent, parent),
            equal: true,
            clause: Some(0),
            arm: 0,
            inputs: None,
            basis: Basis::Declared,
            in_test: false,
            location: relationship.location.clone(),
        };
        let meetings: Vec<_> =
            relationship.child_columns.iter().zip(&relationship.parent_columns).map(meeting).collect();
        links.extend(filter.joins(drafts(resolver, &meetings, &mut Vec::new())));
    }
    links
}

/// Equalities between the same two readings of tables make one composite key.
fn add(drafts: &mut Drafts, pair: Pair, index: usize, meeting: &Meeting) {
    let Pair { left, right, variant, place } = pair;
    let &Meeting { clause, arm, basis, in_test, location: ref at, .. } = meeting;
    // A source's own relationship has no route to tell its tables apart by.
    let instance = |origin: &Origin| origin.route.instance.wrapping_add(origin.table as u64);
    let draft = drafts.entry((arm, instance(&left), instance(&right), variant)).or_insert_with(|| {
        // Two unions meet in thousands of drafts, and most keys have one part.
        let [from, to] = [left.table, right.table].map(|table| TracedKey { table, parts: Vec::with_capacity(1) });
        Draft {
            link: Link { from, to, basis, in_test, location: at.clone() },
            comparisons: Vec::with_capacity(1),
            clause,
            in_arm: arm != 0,
        }
    });
    draft.comparisons.push((index, place));
    let Link { from, to, .. } = &mut draft.link;
    let length = |a: &Origin, b: &Origin| a.part.expression.sql.len() + b.part.expression.sql.len();
    let mut known = from.parts.iter_mut().zip(&mut to.parts);
    match known.find(|(a, b)| a.part.core == left.part.core && b.part.core == right.part.core) {
        Some((a, b)) if length(&left, &right) < length(a, b) => (*a, *b) = (left, right),
        Some(_) => {}
        None => {
            from.parts.push(left);
            to.parts.push(right);
        }
    }
}

/// `None` where the comparison looks at one input only.
fn meeting(resolver: &mut Resolver, id: BlockId, select: &Select, comparison: &Comparison) -> Option<Meeting> {
    let mut values = [&comparison.left, &comparison.right].map(|term| resolver.value(term, None));
    let inputs = |resolver: &Resolver, values: [ValueId; 2]| values.map(|value| resolver.values.input(value));
    let has_comma = select.inputs.iter().skip(1).any(|input| input.attachment == Attachment::Cross);
    let is_meant_to_join = comparison.clause.is_some() || has_comma || select.outer.is_some();
    for (side, term) in [(1, &comparison.right), (0, &comparison.left)] {
        let placed = inputs(resolver, values);
        if comparison.equal && is_meant_to_join && (placed[side].is_none() || placed[0] == placed[1]) {
            values[side] = resolver.value(term, placed[1 - side].or(Some(InputId { select: id, index: usize::MAX })));
        }
    }
    let &Comparison { equal, clause, arm, .. } = comparison;
    let mut values = values.map(|value| resolver.compared(id, clause, value));
    let node = &resolver.catalog.project.nodes[id.node];
    let in_test = node.kind == NodeKind::Test;
    let location = Location::new(&node.file.path, comparison.left.first_column()?.line);
    let [Some(mut first), Some(mut second)] = inputs(resolver, values) else {
        let [left, right] = values;
        return (clause.is_some() || (has_comma && equal)).then_some(Meeting {
            left,
            right,
            equal,
            clause,
            arm,
            inputs: None,
            basis: Basis::Inner,
            in_test,
            location,
        });
    };
    if first > second {
        values.swap(0, 1);
        (first, second) = (second, first);
    }
    let attachment = resolver.select(second.select)?.inputs[second.index].attachment;
    let basis = match attachment {
        _ if first == second => return None,
        _ if first.select != second.select => Basis::Preserved,
        Attachment::Left | Attachment::Right | Attachment::Subquery => Basis::Preserved,
        Attachment::Cross | Attachment::Inner => Basis::Inner,
    };
    if attachment == Attachment::Right && first.select == second.select {
        values.swap(0, 1);
    }
    Some(Meeting {
        left: values[0],
        right: values[1],
        equal,
        clause,
        arm,
        inputs: Some((first, second)),
        basis,
        in_test,
        location,
    })
}

fn untraced_join(resolver: &Resolver, meeting: &Meeting) -> Option<UntracedJoin> {
    let writer = resolver.writer();
    let [mut left, mut right] = [meeting.left, meeting.right].map(|value| writer.tables(value));
    // Neither column could be placed, so each may be from any input. The last is the one being joined.
    if let (None, true) = (meeting.inputs, left == right) {
        let last = writer.values[writer.values.split(meeting.right).1].parts().last()?;
        right = writer.tables(*last);
        left.retain(|table| !right.contains(table));
    }
    let only = |own: &BTreeSet<_>, other| own.difference(other).copied().collect::<Vec<_>>();
    let (left, right) = (only(&left, &right), only(&right, &left));
    (!left.is_empty() && !right.is_empty()).then(|| UntracedJoin { left, right, evidence: meeting.location.clone() })
}

/// The groups of inputs that some condition ties together.
#[derive(Default)]
struct Connected(FxHashMap<InputId, InputId>);

impl Connected {
    fn root(&self, input: InputId) -> InputId {
        std::iter::successors(Some(input), |input| self.0.get(input).copied()).last().unwrap_or(input)
    }

    fn has(&self, inputs: Option<(InputId, InputId)>) -> bool {
        inputs.is_some_and(|(a, b)| self.root(a) == self.root(b))
    }

    fn join(&mut self, inputs: Option<(InputId, InputId)>) {
        if let Some((a, b)) = inputs.map(|(a, b)| (self.root(a), self.root(b))).filter(|(a, b)| a != b) {
            self.0.insert(a.max(b), a.min(b));
        }
    }
}
