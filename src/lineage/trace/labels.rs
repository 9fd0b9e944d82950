//! With `select lower(mail) as email from users`, a policy tag on `email` protects `mail` of `users`.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::resolve::Resolver;
use super::values::{TracedValue, ValueId, Values};
use crate::lineage::Protected;
use crate::project::{Relation, TableId, protection};

/// What the labels on models and on their columns protect in the source tables.
pub(crate) fn find(resolver: &mut Resolver) -> Protected {
    let catalog = resolver.catalog;
    let mut protected = Protected::default();
    for ((id, node), expansion) in catalog
        .project
        .nodes
        .iter_enumerated()
        .zip(catalog.expansions)
    {
        if !expansion.enabled {
            continue;
        }
        let mut protects_what_it_reads = !protection(&expansion.config).is_empty();
        for column in &node.protected_columns {
            let value = resolver.declared(Relation::Node(id), &column.name);
            let found = source_columns(&resolver.values, value);
            // The label is on a value that may be any column of the tables that the model reads.
            protects_what_it_reads |= found.is_empty();
            for (table, name) in found {
                protected.columns.entry(table).or_default().insert(name);
            }
        }
        if protects_what_it_reads {
            protected
                .tables
                .extend(expansion.reads.iter().map(|read| read.table));
        }
    }
    protected
}

/// Every source column that goes into a value, through whatever functions.
fn source_columns(values: &Values, value: ValueId) -> BTreeSet<(TableId, String)> {
    let (mut open, mut seen, mut found) = (vec![value], FxHashSet::default(), BTreeSet::new());
    while let Some(id) = open.pop() {
        if let TracedValue::Column(table, name) = &values[id] {
            found.insert((*table, name.plain.to_string()));
        }
        open.extend(values[id].parts().iter().filter(|part| seen.insert(**part)));
    }
    found
}
