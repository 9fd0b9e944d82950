//! Which columns identify a row of a source table.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::Key;
use super::naming::{Claim, Names};
use super::origins::Origin;
use super::outline::{Grain, selects};
use super::resolve::Resolver;
use super::values::{InputId, ValueId};
use crate::expand::config::items;
use crate::project::{Relation, TableId};

/// The parts of a key that come from one reading of one table.
#[derive(Clone, Debug)]
pub struct TracedKey {
    pub table: TableId,
    pub parts: Vec<Origin>,
}

/// How sure it is that a key has one row for each value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uniqueness {
    Named(Claim),
    Declared,
}

pub struct Keys {
    pub names: Names,
    /// By table, the atoms of each key.
    declared: FxHashMap<TableId, BTreeMap<Vec<String>, Key>>,
    /// The keys by which a model keeps one row of several.
    identities: FxHashMap<TableId, BTreeMap<Vec<String>, Key>>,
}

impl Keys {
    pub fn find(resolver: &mut Resolver) -> Self {
        let catalog = resolver.catalog;
        let names = Names::new(&catalog.project.tables);
        let mut keys = Self { names, declared: FxHashMap::default(), identities: FxHashMap::default() };
        let unique = catalog.project.unique_keys.iter().map(|key| (key.relation, &key.columns));
        let referred = catalog.project.relationships.iter().map(|link| (link.parent, &link.parent_columns));
        for (relation, columns) in unique.chain(referred) {
            let values: Vec<_> = columns.iter().map(|column| resolver.declared(relation, column)).collect();
            keys.add(resolver, &values, true);
        }
        for (node, expansion) in catalog.expansions.iter().enumerate().filter(|(_, expansion)| expansion.enabled) {
            let columns = texts(expansion.config.get("unique_key"));
            let values: Vec<_> = columns.map(|column| resolver.declared(Relation::Node(node), column)).collect();
            keys.add(resolver, &values, false);
        }
        for (_, select) in selects(resolver.outlines) {
            if let Grain::First(terms) = &select.grain {
                let values: Vec<_> = terms.iter().map(|term| resolver.value(term, None)).collect();
                keys.add(resolver, &values, false);
            }
        }
        keys
    }

    /// Records the key on each table that gives it all of its parts, unless rows were merged on the way.
    fn add(&mut self, resolver: &Resolver, values: &[ValueId], is_declared: bool) {
        let writer = resolver.writer();
        let varying: Vec<_> = values.iter().filter(|value| !writer.is_constant(**value)).collect();
        let mut readings: BTreeMap<u64, Vec<Origin>> = BTreeMap::new();
        for (index, value) in varying.iter().enumerate() {
            for origin in writer.origins(**value).into_iter().filter(|origin| !origin.route.merged) {
                let parts = readings.entry(origin.route.instance).or_default();
                parts.extend((parts.len() == index).then_some(origin));
            }
        }
        for parts in readings.into_values().filter(|parts| parts.len() == varying.len()) {
            let is_declared = is_declared && !parts.iter().any(|part| part.route.deduplicated);
            let key = TracedKey { table: parts[0].table, parts };
            let (atoms, expressions) = (key.atoms(), key.expressions());
            if is_declared || !atoms.iter().all(|atom| self.names.is_foreign(key.table, atom)) || atoms.len() > 1 {
                let known = if is_declared { &mut self.declared } else { &mut self.identities };
                let kept = known.entry(key.table).or_default().entry(atoms).or_insert_with(|| expressions.clone());
                let length = |key: &Key| key.iter().map(|part| part.sql.len()).sum::<usize>();
                if (length(&expressions), &expressions) < (length(kept), kept) {
                    *kept = expressions;
                }
            }
        }
    }

    pub fn uniqueness(&self, table: TableId, atoms: &[String]) -> Uniqueness {
        let declared = || self.declared.get(&table).into_iter().flat_map(BTreeMap::keys);
        if declared().any(|key| is_within(key, atoms)) {
            Uniqueness::Declared
        } else if self.repeats(table, atoms) && self.names.claim(table, atoms) < Claim::Whole {
            Uniqueness::Named(Claim::None)
        } else {
            Uniqueness::Named(self.names.claim(table, atoms))
        }
    }

    /// The latest row for each value of some other column than a declared key is no identity.
    pub fn is_identity(&self, table: TableId, atoms: &[String]) -> bool {
        (!self.declared.contains_key(&table) || self.repeats(table, atoms))
            && self.identities.get(&table).is_some_and(|keys| keys.keys().any(|key| is_within(key, atoms)))
    }

    /// Whether the atoms are only a part of a declared key.
    pub fn repeats(&self, table: TableId, atoms: &[String]) -> bool {
        self.declared
            .get(&table)
            .is_some_and(|keys| keys.keys().any(|key| key.len() > atoms.len() && is_within(atoms, key)))
    }

    /// A table's declared keys, or failing those its identities.
    pub fn into_list(mut self) -> Vec<(TableId, Key)> {
        self.identities.extend(self.declared);
        let all = self.identities.into_iter().flat_map(|(table, keys)| keys.into_values().map(move |key| (table, key)));
        all.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

impl TracedKey {
    /// The same for every reading of the same key.
    pub fn id(&self) -> u64 {
        self.parts.iter().fold(self.table as u64, |id, origin| id.rotate_left(7) ^ origin.part.id)
    }

    pub fn reading(&self) -> u64 {
        self.parts[0].route.instance
    }

    pub fn input(&self) -> Option<InputId> {
        self.parts[0].route.input
    }

    /// Sorted, and each once.
    pub fn atoms(&self) -> Vec<String> {
        let atoms: BTreeSet<_> = self.parts.iter().flat_map(|origin| &origin.part.atoms).collect();
        atoms.into_iter().cloned().collect()
    }

    pub fn expressions(&self) -> Key {
        self.parts.iter().map(|origin| origin.part.expression.clone()).collect()
    }
}

fn is_within(part: &[String], whole: &[String]) -> bool {
    part.iter().all(|atom| whole.contains(atom))
}

/// The texts of a config that takes one or a list.
pub fn texts(config: Option<&Json>) -> impl Iterator<Item = &str> {
    config.into_iter().flat_map(items).filter_map(Json::as_str)
}
