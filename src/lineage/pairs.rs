//! Turns an equality of two values into equalities of expressions over source tables.

use rustc_hash::{FxHashMap, FxHashSet};

use super::grammar::fingerprint;
use super::origins::{Origin, Writer};
use super::outline::Role;
use super::values::{Route, Value, ValueId};

/// Two large unions meet in too many pairs of tables to plan for.
const MAX_PAIRS: usize = 2500;
/// How many values are looked at to find a wrapper that both sides share.
const UNWRAP_STEPS: usize = 500;

pub struct Pair {
    pub left: Origin,
    pub right: Origin,
    /// Tells apart the values that one reading of a table can give, of which only one is compared.
    pub variant: (usize, usize),
    /// Stands for the part of the key, where a wrapper was taken off. It is the same in each branch of a union.
    pub place: u64,
}

/// Says whether the rest of a join's condition lets two readings of tables meet.
pub type CanMeet<'a> = &'a dyn Fn(u64, u64) -> bool;

#[derive(Default)]
pub struct Equality {
    /// The pairs for each part of the key, so nothing if it cannot be traced.
    pub parts: Vec<Vec<Pair>>,
    /// On both sides, some part is a constant for each branch of a union.
    pub has_labels: bool,
}

pub fn pairs(writer: Writer, left: ValueId, right: ValueId, can_meet: CanMeet) -> Equality {
    let mut found = Equality::default();
    let mut pending = vec![((Route::default(), left), (Route::default(), right), 0)];
    let mut steps = 0..UNWRAP_STEPS;
    while let (Some((left, right, place)), Some(_)) = (pending.pop(), steps.next()) {
        let origins = |(route, value): (Route, ValueId)| {
            let mut origins = writer.origins(value);
            origins.iter_mut().for_each(|origin| origin.route = route.after(origin.route));
            origins
        };
        let (lefts, rights) = (origins(left), origins(right));
        if lefts.is_empty() || rights.is_empty() {
            found.has_labels |= is_label(writer, left.1) && is_label(writer, right.1);
            pending.extend(unwrapped(writer, left, right, place).into_iter().rev());
        } else {
            found.parts.extend(product(&lefts, &rights, place, can_meet));
        }
    }

    found
}

/// Such as `_dbt_source_relation`, or the region that a model cuts out of it.
fn is_label(writer: Writer, value: ValueId) -> bool {
    writer.values.has_union(value) && writer.tables(value).is_empty()
}

type Routed = (Route, ValueId);

/// The arguments of a hash or a macro that both sides apply alike, which are equal if its results are.
fn unwrapped(writer: Writer, left: Routed, right: Routed, place: u64) -> Vec<(Routed, Routed, u64)> {
    let mut arguments = Vec::new();
    let rights = calls(writer, right);
    for (left_route, left) in calls(writer, left) {
        for &(right_route, right) in &rights {
            let (Value::Call(own, lefts), Value::Call(other, rights)) = (&writer.values[left], &writer.values[right])
            else {
                continue;
            };
            let is_default = own.role == Role::Choose && lefts[1..].iter().all(|value| writer.is_constant(*value));
            let constants_pair_up =
                || lefts.iter().zip(rights).all(|(a, b)| writer.is_constant(*a) == writer.is_constant(*b));
            if own == other && (own.role == Role::Encode || is_default) && constants_pair_up() {
                let both = lefts.iter().zip(rights).enumerate();
                arguments
                    .extend(both.map(|(at, (a, b))| ((left_route, *a), (right_route, *b), fingerprint((place, at)))));
            }
        }
    }
    arguments
}

/// The calls that give the value, one for each branch of a union.
fn calls(writer: Writer, start: Routed) -> Vec<Routed> {
    let (mut pending, mut calls) = (vec![start], Vec::new());
    let mut steps = 0..UNWRAP_STEPS / 10;
    while let (Some((route, id)), Some(_)) = (pending.pop(), steps.next()) {
        match &writer.values[id] {
            Value::Via(earlier, inner) => pending.push((route.after(*earlier), *inner)),
            Value::Either(branches) => pending.extend(branches.iter().map(|branch| (route, *branch))),
            Value::Call(operation, arguments) if operation.role == Role::Carry => {
                pending.extend(arguments.first().map(|first| (route, *first)));
            }
            Value::Call(_, arguments) if !arguments.is_empty() => calls.push((route, id)),
            _ => {}
        }
    }
    calls
}

/// Where a union is joined back to itself, each branch meets only itself.
fn product(lefts: &[Origin], rights: &[Origin], place: u64, can_meet: CanMeet) -> Option<Vec<Pair>> {
    let (lefts, rights) = (sides(lefts, rights), sides(rights, lefts));
    let mut pairs = Vec::new();
    for &(left, left_variant, left_is_shared) in &lefts {
        for &(right, right_variant, right_is_shared) in &rights {
            let (own, other) = (&left.part, &right.part);
            if (!left_is_shared || !right_is_shared || (left.table == right.table && own.atoms == other.atoms))
                && own.prefix.bytes().zip(other.prefix.bytes()).all(|(a, b)| a == b)
                && can_meet(left.route.instance, right.route.instance)
            {
                let variant = (left_variant, right_variant);
                pairs.push(Pair { left: left.clone(), right: right.clone(), variant, place });
            }
        }
        if pairs.len() > MAX_PAIRS {
            return None;
        }
    }
    Some(pairs)
}

/// Each origin with its variant, and whether the other side has it too.
fn sides<'a>(origins: &'a [Origin], others: &[Origin]) -> Vec<(&'a Origin, usize, bool)> {
    let others: FxHashSet<_> = others.iter().map(|other| (other.table, &other.part.atoms)).collect();
    let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
    let side = |origin: &'a Origin| {
        let count = counts.entry(origin.route.instance).or_default();
        *count += 1;
        (origin, *count - 1, others.contains(&(origin.table, &origin.part.atoms)))
    };
    origins.iter().map(side).collect()
}
