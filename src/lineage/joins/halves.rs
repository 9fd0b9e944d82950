//! In `join rates r on r.currency = a.currency and r.day = l.day`, the key of `rates` meets two tables.
//!
//! A link to either alone is half a key. It is made whole where the select allows, and else dropped for a gap.

use rustc_hash::FxHashMap;

use super::candidates::Candidates;
use super::link::CandidateLink;
use super::meetings::Meeting;
use super::missing_parts::{Lack, MissingParts};
use crate::heuristics::looks_like_key;
use crate::lineage::trace::origins::{OriginWriter, ValueOrigin};
use crate::lineage::trace::unique_keys::{TracedKey, UniqueKeys};

/// More links than this come from large unions, and are not tried against each other.
const MAX_TO_COMPLETE: usize = 64;

/// Takes the links that are half a key out of `candidates`, and gives them.
pub(crate) fn take(
    candidates: &mut Candidates,
    meetings: &[Meeting],
    keys: &UniqueKeys,
    writer: OriginWriter,
) -> Vec<CandidateLink> {
    let Candidates { links, outcomes } = candidates;
    if links.len() <= MAX_TO_COMPLETE {
        complete(links);
    }
    let mut parts = MissingParts::new(links, meetings, outcomes, writer);
    let mut lacks = Vec::with_capacity(links.len());
    for own in links.iter_mut() {
        let lack = parts.of(own);
        own.link.is_narrowed |= lack != Lack::Nothing;
        lacks.push(lack == Lack::Part || (lack == Lack::Scope && !is_keylike(own)));
    }
    if !lacks.contains(&true)
        && links
            .iter()
            .all(|link| link.comparisons == links[0].comparisons)
    {
        return Vec::new();
    }
    // One link stands for all those that a union gives from the same equalities.
    let mut by_reading: FxHashMap<u64, Vec<&CandidateLink>> = FxHashMap::default();
    for candidate in links.iter() {
        for key in [&candidate.link.from, &candidate.link.to] {
            let listed = by_reading.entry(key.reading()).or_default();
            if listed
                .iter()
                .all(|other| other.comparisons != candidate.comparisons)
            {
                listed.push(candidate);
            }
        }
    }
    let is_half = |(own, mut lacks_part): (&CandidateLink, bool)| {
        let (from, to) = (&own.link.from, &own.link.to);
        for shared in [from, to] {
            for other in by_reading[&shared.reading()]
                .iter()
                .filter(|other| is_other_part(own, other))
            {
                let (sides, is_start) =
                    (&other.link, other.link.from.reading() == shared.reading());
                let theirs = if is_start { &sides.from } else { &sides.to };
                // The other link finds the one row by itself, so this one only filters.
                if keys.identifies(&sides.to, &sides.from)
                    || (is_start && keys.identifies(&sides.from, &sides.to))
                {
                    return false;
                }
                lacks_part |= !theirs.parts.iter().all(|part| has_part(shared, part));
            }
        }
        lacks_part && !keys.identifies(from, to) && !keys.identifies(to, from)
    };
    let are_halves: Vec<_> = links.iter().zip(lacks).map(is_half).collect();
    let mut are_halves = are_halves.into_iter();
    links
        .extract_if(.., |_| are_halves.next() == Some(true))
        .collect()
}

/// `trip_id` pairs few rows even without the rest of its key, and `year` pairs a great many.
fn is_keylike(own: &CandidateLink) -> bool {
    let parts = own.link.from.parts.iter().chain(&own.link.to.parts);
    parts
        .flat_map(|origin| &origin.part.base_columns)
        .any(|column| looks_like_key(column))
}

fn is_other_part(own: &CandidateLink, other: &CandidateLink) -> bool {
    own.arm == other.arm && own.is_same_join(other) && !own.shares_comparison(other)
}

fn has_part(key: &TracedKey, part: &ValueOrigin) -> bool {
    key.reading() == part.route.reading
        && key.parts.iter().any(|own| own.part.core == part.part.core)
}

/// After `l.order_id = o.id`, the key `p.order_id = o.id and p.sku = l.sku` can be written over `l` alone.
fn complete(links: &mut [CandidateLink]) {
    for own in 0..links.len() {
        for other in 0..links.len() {
            let (half, rest) = (&links[own], &links[other]);
            if half.link.to.reading() != rest.link.to.reading() || !is_other_part(half, rest) {
                continue;
            }
            let parts = rest
                .link
                .from
                .parts
                .iter()
                .map(|part| equal_part(links, part, half.link.from.reading()));
            let Some(parts) = parts.collect::<Option<Vec<_>>>() else {
                continue;
            };
            let (theirs, comparisons) = (rest.link.to.parts.clone(), rest.comparisons.clone());
            let half = &mut links[own];
            half.comparisons.extend(comparisons);
            for (from, to) in parts.into_iter().zip(theirs) {
                if !has_part(&half.link.to, &to) {
                    half.link.from.parts.push(from);
                    half.link.to.parts.push(to);
                }
            }
        }
    }
}

/// The part of `reading` that some link makes equal to `part`.
fn equal_part(links: &[CandidateLink], part: &ValueOrigin, reading: u64) -> Option<ValueOrigin> {
    let sure = links.iter().filter(|candidate| !candidate.in_arm());
    let mut pairs = sure
        .flat_map(|candidate| {
            candidate
                .link
                .from
                .parts
                .iter()
                .zip(&candidate.link.to.parts)
        })
        .flat_map(|(a, b)| [(a, b), (b, a)]);
    let (_, equal) = pairs.find(|(own, other)| {
        (own.route.reading, own.part.id, other.route.reading)
            == (part.route.reading, part.part.id, reading)
    })?;
    Some(equal.clone())
}
