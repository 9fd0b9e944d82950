//! Merges all that shows one pair of keys into one join, and decides which side is the parent.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::keys::{Keys, TracedKey, Uniqueness};
use super::links::{Basis, Link};
use super::naming::{Claim, looks_like_date};
use super::origins::Origin;
use super::{DateColumn, Join, JoinKind, Side};
use crate::diagnostic::Location;
use crate::project::TableId;

/// A pair of keys. Its sides are numbered 0 and 1.
struct Merged {
    /// Each is a join of its own, since casts and defaults change which rows match. All get one direction.
    spellings: Vec<[Side; 2]>,
    tables: [TableId; 2],
    atoms: [Vec<String>; 2],
    /// Some query groups the side by its key.
    grouped: [bool; 2],
    /// The child of a declared relationship whose parent has the source's own rows.
    declared_child: Option<usize>,
    evidence: Vec<Evidence>,
    on_date: bool,
    /// A table is joined to itself, and some part of the key is the same on both sides.
    shares_part: bool,
}

/// A place that shows a pair of keys. Declarations sort first, then models, then tests.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Evidence {
    in_test: bool,
    basis: Basis,
    location: Location,
    /// The side that it starts from.
    start: usize,
    /// The other side comes grouped by the key.
    to_grouped: bool,
    spelling: usize,
}

/// Two tables, and the [`core`](super::origins::Part::core) of each part of their keys.
type Cores = ([TableId; 2], Vec<[u64; 2]>);

/// The side that is `from`, and the kind.
type Direction = (usize, JoinKind);

pub fn joins(links: Vec<Link>, keys: &Keys, dates: &[DateColumn]) -> Vec<Join> {
    let dates = dates.iter().filter(|date| date.value.bare).map(|date| (date.table, date.value.sql.as_str())).collect();
    let mut merged = BTreeMap::new();
    links.into_iter().for_each(|link| merge(&mut merged, link, &dates));
    merged.values_mut().for_each(|pair| pair.evidence.sort());
    let decided: Vec<_> = merged.values().map(|pair| pair.by_uniqueness(keys)).collect();
    let children: FxHashSet<_> = (merged.values().zip(&decided))
        .filter_map(|(pair, child)| {
            child.filter(|&child| !pair.is_unique(child, keys)).map(|child| (pair.tables[child], &pair.atoms[child]))
        })
        .collect();
    let narrow = narrow(&merged);
    let mut joins = Vec::new();
    for ((cores, pair), child) in merged.iter().zip(decided) {
        let is_self = pair.tables[0] == pair.tables[1];
        if !(is_self && child.is_none() && (pair.on_date || pair.shares_part)) {
            let (from, kind) = child.map_or_else(
                || pair.by_shape(keys, &children, narrow.contains(cores)),
                |child| (child, JoinKind::Parent),
            );
            let kind = if pair.is_many_to_many(keys) { JoinKind::Lookup } else { kind };
            joins.extend((0..pair.spellings.len()).map(|spelling| pair.join(spelling, (from, kind))));
        }
    }
    joins.sort_by(|a, b| (&a.from, &a.to).cmp(&(&b.from, &b.to)));
    joins
}

/// The pairs of keys that are only a part of another pair between the same tables.
fn narrow(merged: &BTreeMap<Cores, Merged>) -> FxHashSet<&Cores> {
    let is_narrow = |(tables, parts): &&Cores| {
        let mut others =
            merged.range((*tables, Vec::new())..).map(|(cores, _)| cores).take_while(|other| other.0 == *tables);
        others.any(|(_, wider)| wider.len() > parts.len() && parts.iter().all(|part| wider.contains(part)))
    };
    merged.keys().filter(is_narrow).collect()
}

fn merge(merged: &mut BTreeMap<Cores, Merged>, link: Link, dates: &FxHashSet<(TableId, &str)>) {
    let parts = || link.from.parts.iter().zip(&link.to.parts);
    let shared = parts().filter(|(a, b)| a.table == b.table && a.part.atoms == b.part.atoms).count();
    if shared == link.from.parts.len() {
        return;
    }
    let (straight, crossed) = (cores(&link.from, &link.to), cores(&link.to, &link.from));
    let (start, cores, traced) =
        if straight <= crossed { (0, straight, [&link.from, &link.to]) } else { (1, crossed, [&link.to, &link.from]) };
    let is_date = |origin: &Origin| {
        origin.part.is_date
            || dates.contains(&(origin.table, origin.part.expression.sql.as_str()))
            || origin.part.atoms.iter().all(|atom| looks_like_date(atom))
    };
    let pair = merged.entry(cores).or_insert_with(|| Merged {
        spellings: Vec::new(),
        tables: traced.map(|key| key.table),
        atoms: traced.map(TracedKey::atoms),
        grouped: [false; 2],
        declared_child: None,
        evidence: Vec::new(),
        on_date: false,
        shares_part: shared > 0,
    });
    pair.on_date |= parts().all(|(a, b)| is_date(a) || is_date(b));
    for (grouped, key) in pair.grouped.iter_mut().zip(traced) {
        *grouped |= key.parts.iter().all(|origin| origin.route.grouped);
    }
    if link.basis == Basis::Declared && !link.to.parts.iter().any(|origin| origin.route.merged) {
        pair.declared_child.get_or_insert(start);
    }
    let sides = sides(traced[0], traced[1]);
    let spelling = pair.spellings.iter().position(|known| *known == sides).unwrap_or(pair.spellings.len());
    pair.spellings.extend((spelling == pair.spellings.len()).then_some(sides));
    let to_grouped = link.to.parts.iter().all(|origin| origin.route.grouped);
    pair.evidence.push(Evidence {
        in_test: link.in_test,
        basis: link.basis,
        location: link.location,
        start,
        spelling,
        to_grouped,
    });
}

fn cores(first: &TracedKey, second: &TracedKey) -> Cores {
    let mut parts: Vec<_> = first.parts.iter().zip(&second.parts).map(|(a, b)| [a.part.core, b.part.core]).collect();
    parts.sort_unstable();
    ([first.table, second.table], parts)
}

/// The two sides, with their parts in the order of the first's.
fn sides(first: &TracedKey, second: &TracedKey) -> [Side; 2] {
    let mut parts: Vec<_> = first.expressions().into_iter().zip(second.expressions()).collect();
    parts.sort();
    let (own, other) = parts.into_iter().unzip();
    [Side { table: first.table, key: own }, Side { table: second.table, key: other }]
}

impl Merged {
    fn join(&self, spelling: usize, (from, kind): Direction) -> Join {
        let mut seen = FxHashSet::default();
        let own = self.evidence.iter().filter(|evidence| evidence.spelling == spelling);
        let evidence = own.map(|evidence| &evidence.location).filter(|location| seen.insert(*location));
        let in_model = |evidence: &&Evidence| !evidence.in_test && evidence.basis != Basis::Declared;
        let walked_down = kind == JoinKind::Parent
            && self.evidence.iter().filter(in_model).any(|evidence| evidence.start != from && !evidence.to_grouped);
        let [from, to] = [from, 1 - from].map(|side| self.spellings[spelling][side].clone());
        Join { from, to, kind, on_date: self.on_date, walked_down, evidence: evidence.cloned().collect() }
    }

    /// Queries start from either side, and each side is shown to repeat the key.
    fn is_many_to_many(&self, keys: &Keys) -> bool {
        let is_start = |side| self.evidence.iter().any(|evidence| evidence.start == side);
        [0, 1].into_iter().all(|side| is_start(side) && self.repeats(side, keys) && !self.is_unique(side, keys))
    }

    fn repeats(&self, side: usize, keys: &Keys) -> bool {
        self.grouped[side] || keys.repeats(self.tables[side], &self.atoms[side])
    }

    /// The child, where declarations or names show that the other side has one row for each key.
    fn by_uniqueness(&self, keys: &Keys) -> Option<usize> {
        let [first, second] = [0, 1].map(|side| self.uniqueness(side, keys));
        let one_to_one = first == second || first.min(second) >= Uniqueness::Named(Claim::Identity);
        match self.declared_child {
            Some(child) => Some(child),
            None if first.max(second) == Uniqueness::Named(Claim::None) => None,
            None if one_to_one => Some(self.start()),
            None => Some(usize::from(first > second)),
        }
    }

    fn uniqueness(&self, side: usize, keys: &Keys) -> Uniqueness {
        let other = 1 - side;
        let is_named_by_other = self.tables[0] != self.tables[1]
            && matches!(&self.atoms[other][..], [atom] if keys.names.refers(self.tables[other], atom, self.tables[side]));
        let named = Uniqueness::Named(if is_named_by_other { Claim::Abbreviation } else { Claim::None });
        keys.uniqueness(self.tables[side], &self.atoms[side]).max(named)
    }

    fn is_unique(&self, side: usize, keys: &Keys) -> bool {
        keys.uniqueness(self.tables[side], &self.atoms[side]) >= Uniqueness::Named(Claim::Identity)
    }

    fn by_shape(&self, keys: &Keys, children: &FxHashSet<(TableId, &Vec<String>)>, is_narrow: bool) -> Direction {
        let refers_to_third = [0, 1].map(|side| {
            let (table, atoms) = (self.tables[side], &self.atoms[side]);
            children.contains(&(table, atoms)) || matches!(&atoms[..], [atom] if keys.names.is_foreign(table, atom))
        });
        let identity =
            [0, 1].map(|side| keys.is_identity(self.tables[side], &self.atoms[side]) && !refers_to_third[side]);
        let repeats = [0, 1].map(|side| self.repeats(side, keys));
        let (start, is_preserved) = (self.start(), self.evidence.iter().any(|evidence| evidence.basis < Basis::Inner));
        match (identity, repeats) {
            ([true, true], _) => (start, JoinKind::Parent),
            ([first, second], _) if first || second => (usize::from(first), JoinKind::Parent),
            _ if refers_to_third[1 - start] || (refers_to_third[start] && !is_preserved) => (start, JoinKind::Lookup),
            (_, [true, true]) => (start, JoinKind::Lookup),
            _ if (self.on_date || refers_to_third[start]) && repeats[1 - start] => (start, JoinKind::Lookup),
            _ if self.on_date && (is_preserved || repeats[start]) => (start, JoinKind::Lookup),
            (_, [first, second]) if first || second => (usize::from(second), JoinKind::Parent),
            _ if is_narrow => (start, JoinKind::Lookup),
            _ if is_preserved => (start, JoinKind::Parent),
            _ => (start, JoinKind::Unknown),
        }
    }

    /// The side that most of the strongest evidence starts from.
    fn start(&self) -> usize {
        let strength = |evidence: &Evidence| (evidence.basis, evidence.in_test);
        let Some(first) = self.evidence.iter().min_by_key(|evidence| strength(evidence)) else { return 0 };
        let strongest = || self.evidence.iter().filter(|other| strength(other) == strength(first));
        let agreeing = strongest().filter(|other| other.start == first.start).count();
        if 2 * agreeing >= strongest().count() { first.start } else { 1 - first.start }
    }
}
