//! Where the source tables are on one target.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::{Expander, RelationName};
use crate::jinja::name::Name;
use crate::project::{Project, TableId};

/// Each part is worked out on first use.
pub(super) struct TableNames {
    names: TiVec<TableId, OnceLock<RelationName>>,
    /// By the identifier in lower case.
    by_identifier: OnceLock<FxHashMap<Name, Vec<TableId>>>,
}

impl TableNames {
    pub(super) fn new(project: &Project) -> Self {
        Self {
            names: project.tables.iter().map(|_| OnceLock::new()).collect(),
            by_identifier: OnceLock::new(),
        }
    }
}

impl Expander<'_> {
    pub(crate) fn table_name(&self, id: TableId) -> &RelationName {
        self.tables.names[id].get_or_init(|| {
            let table = &self.project.tables[id];
            let (declared, settings) = (&table.declared, &self.settings[table.package]);
            RelationName {
                database: match &declared.database {
                    Some(text) => settings.name(text),
                    None => self.target.database.clone(),
                },
                schema: settings.name(&declared.schema),
                identifier: settings.name(&declared.identifier),
            }
        })
    }

    /// The first declared table that `name` may mean.
    pub(crate) fn table_named(&self, name: &RelationName) -> Option<TableId> {
        let by_identifier = self.tables.by_identifier.get_or_init(|| {
            let mut all = FxHashMap::<_, Vec<_>>::default();
            for (id, table) in self.project.tables.iter_enumerated() {
                all.entry(Name::from(&table.identifier).to_lowercase())
                    .or_default()
                    .push(id);
            }
            all
        });
        let mut tables = by_identifier
            .get(&name.identifier.to_lowercase())?
            .iter()
            .copied();
        tables.find(|&table| name.may_mean(self.table_name(table)))
    }
}
