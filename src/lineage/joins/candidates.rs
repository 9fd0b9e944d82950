//! `on l.order_id = o.id and l.shop = o.shop` is two meetings, and one candidate link whose key has two parts.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::connected::Connected;
use super::link::{CandidateLink, JoinLink};
use super::meetings::Meeting;
use super::pairs::{Equality, OriginPair, pairs};
use super::union_branches::UnionBranches;
use crate::lineage::trace::origins::ValueOrigin;
use crate::lineage::trace::resolve::Resolver;
use crate::lineage::trace::unique_keys::TracedKey;

/// What became of the meetings of one select.
pub(crate) struct Candidates<'a> {
    pub links: Vec<CandidateLink>,
    /// The meetings that cannot be written as an equality of source columns.
    pub unlinked: Vec<&'a Meeting>,
    /// The inputs that the other meetings tie together.
    pub connected: Connected,
}

/// Equalities that agree in all of this are parts of one key.
#[derive(PartialEq, Eq, Hash)]
struct SameKey {
    arm: usize,
    readings: [u64; 2],
    variant: (usize, usize),
}

type LinksByKey = IndexMap<SameKey, CandidateLink, FxBuildHasher>;

pub(crate) fn of_meetings<'a>(resolver: &Resolver, meetings: &'a [Meeting]) -> Candidates<'a> {
    let writer = resolver.writer();
    let mut branches = UnionBranches::new(writer.values, meetings);
    let mut links = LinksByKey::default();
    let mut unlinked = Vec::new();
    let mut connected = Connected::default();
    for (index, meeting) in meetings.iter().enumerate() {
        if !meeting.equal {
            unlinked.push(meeting);
            continue;
        }
        let tags = branches.tags_beside(meeting);
        let Equality { parts, has_labels } =
            pairs(writer, meeting.left, meeting.right, &|left, right| {
                tags.can_meet(left, right)
            });
        branches.note_labels(index, has_labels);
        // A side that reads no source table, such as a date spine, is the same with samples as without.
        let reads_sources = |side| !writer.tables(side).is_empty();
        if parts.is_empty() && reads_sources(meeting.left) && reads_sources(meeting.right) {
            unlinked.push(meeting);
            continue;
        }
        connected.connect(meeting.inputs);
        for pair in parts.into_iter().flatten() {
            add(&mut links, pair, index, meeting);
        }
    }
    let links = branches.keep_like_sources(links.into_values(), resolver.catalog.project);
    Candidates {
        links,
        unlinked,
        connected,
    }
}

/// `index` is the position of `meeting` in its select.
fn add(links: &mut LinksByKey, pair: OriginPair, index: usize, meeting: &Meeting) {
    let OriginPair {
        left,
        right,
        variant,
        place,
    } = pair;
    // A relationship between two source tables passes through no select, so both have the reading 0.
    let readings = [&left, &right].map(|origin| {
        origin
            .route
            .reading
            .wrapping_add(usize::from(origin.table) as u64)
    });
    let candidate = links
        .entry(SameKey {
            arm: meeting.arm,
            readings,
            variant,
        })
        .or_insert_with(|| {
            // Two unions meet in thousands of candidates, and most keys have one part.
            let [from, to] = [left.table, right.table].map(|table| TracedKey {
                table,
                parts: Vec::with_capacity(1),
            });
            let location = meeting.location.clone();
            CandidateLink {
                link: JoinLink {
                    from,
                    to,
                    basis: meeting.basis,
                    in_test: meeting.in_test,
                    location,
                },
                comparisons: Vec::with_capacity(1),
                clause: meeting.clause,
                in_arm: meeting.arm != 0,
            }
        });
    candidate.comparisons.push((index, place));
    add_part(&mut candidate.link, left, right);
}

/// `a.x = b.y` and `cast(a.x as text) = cast(b.y as text)` are one part, which keeps the shorter spelling.
fn add_part(link: &mut JoinLink, left: ValueOrigin, right: ValueOrigin) {
    let length = |a: &ValueOrigin, b: &ValueOrigin| {
        a.part.expression.sql.len() + b.part.expression.sql.len()
    };
    for (from, to) in link.from.parts.iter_mut().zip(&mut link.to.parts) {
        if from.part.core == left.part.core && to.part.core == right.part.core {
            if length(&left, &right) < length(from, to) {
                (*from, *to) = (left, right);
            }
            return;
        }
    }
    link.from.parts.push(left);
    link.to.parts.push(right);
}
