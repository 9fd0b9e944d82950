//! Key families: the columns that equalities connect, such as every `customer_id` and `customers.id`.

use petgraph::unionfind::UnionFind;
use typed_index_collections::{TiVec, ti_vec};

use super::{Graph, KeyId, Values};
use crate::project::TableId;

#[derive(Clone, Debug, Default)]
pub(super) struct Family {
    pub keys: Vec<KeyId>,
    /// The key of the table that lists every value.
    pub anchor: Option<KeyId>,
    /// Some join is on one of its keys and nothing else.
    pub is_joined_alone: bool,
}

pub(super) struct Families {
    /// Each family stands at one of its keys.
    families: TiVec<KeyId, Family>,
    places: TiVec<KeyId, KeyId>,
    keys_of_table: TiVec<TableId, Vec<KeyId>>,
}

impl Families {
    pub(super) fn new(graph: &Graph) -> Self {
        let mut merger = Merger {
            sets: UnionFind::new(graph.keys.len()),
            anchors: ti_vec![None; graph.keys.len()],
        };
        let mut links: Vec<_> = graph
            .links
            .iter()
            .filter(|link| graph.table_of(link.from) != graph.table_of(link.to))
            .collect();
        links.sort_by_key(|link| (!link.is_complete, link.kind));
        for link in links.iter().filter(|link| link.is_complete) {
            merger.anchors[link.to] = Some(link.to);
        }
        for link in &links {
            merger.merge(link.from, link.to, link.is_complete);
        }
        for link in &links {
            for (from, to) in graph.pairs(link.from, link.to) {
                merger.merge(from, to, false);
            }
        }

        let places: TiVec<KeyId, _> = graph.keys.keys().map(|key| merger.find(key)).collect();
        let mut families = ti_vec![Family::default(); graph.keys.len()];
        let mut keys_of_table = ti_vec![Vec::new(); graph.tables.len()];
        for (id, key) in graph.keys.iter_enumerated() {
            families[places[id]].keys.push(id);
            families[places[id]].anchor = merger.anchors[places[id]];
            keys_of_table[key.table].push(id);
        }
        for link in links {
            families[places[link.from]].is_joined_alone = true;
        }
        Self {
            families,
            places,
            keys_of_table,
        }
    }

    pub(super) fn of(&self, key: KeyId) -> &Family {
        &self.families[self.places[key]]
    }

    /// The same for every key of a family.
    pub(super) fn id(&self, key: KeyId) -> KeyId {
        self.places[key]
    }

    pub(super) fn keys_of(&self, table: TableId) -> &[KeyId] {
        &self.keys_of_table[table]
    }
}

impl Family {
    /// A measurement of any key counts for all, and overrules what the others are named.
    pub(super) fn values(&self, graph: &Graph) -> Values {
        let any = |values| {
            self.keys
                .iter()
                .any(|&key| graph.keys[key].values == values)
        };
        [Values::Many, Values::Few]
            .into_iter()
            .find(|&values| any(values))
            .unwrap_or(Values::Unknown)
    }
}

struct Merger {
    sets: UnionFind<usize>,
    anchors: TiVec<KeyId, Option<KeyId>>,
}

impl Merger {
    fn find(&self, key: KeyId) -> KeyId {
        self.sets.find(key.into()).into()
    }

    /// Two anchors stay apart, or a `target_id` that refers to posts and to photos would make
    /// those one thing. The exception is an anchor that itself refers to the other, one to one.
    fn merge(&mut self, from: KeyId, to: KeyId, is_complete: bool) {
        let anchor = match [from, to].map(|key| self.anchors[self.find(key)]) {
            [Some(own), Some(other)] if own != other && !(is_complete && own == from) => return,
            [own, other] => other.or(own),
        };
        self.sets.union(from.into(), to.into());
        let place = self.find(from);
        self.anchors[place] = anchor;
    }
}
