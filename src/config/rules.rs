//! Applies the `tables` and `select` sections to the project's source tables.

use rustc_hash::FxHashMap;
use typed_index_collections::{TiVec, ti_vec};

use super::{Choices, Role, Selector, TableRule, invalid, matches};
use crate::project::{Project, TableId};
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Location, Result, nearest};

/// What the user has chosen for one table.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rule {
    /// All entries that match, merged: its own entry over patterns, later patterns over earlier.
    pub all: TableRule,
    /// Its own entry alone.
    pub own: TableRule,
    /// The keys in `tables` that match, the strongest last.
    entries: Vec<String>,
    /// `select` leaves it out.
    pub excluded: bool,
}

impl Rule {
    /// The role that the user asks for. A share of its own only makes sense for a root.
    pub(crate) fn role(&self) -> Option<Role> {
        let draws =
            self.own.percent.is_some() || self.own.method.is_some() || self.own.key.is_some();
        self.own
            .role
            .or(draws.then_some(Role::Root))
            .or(self.all.role)
    }

    pub(crate) fn is_hand_written(&self) -> bool {
        self.all.hand_written == Some(true)
    }

    /// The line that sets `key` for this table.
    pub(crate) fn locate(&self, choices: &Choices, key: &str) -> Location {
        let sets = |entry: &&String| {
            choices.source["tables"][entry.as_str()]
                .entry(key)
                .is_some()
        };
        match self.entries.iter().rfind(sets).or(self.entries.last()) {
            Some(entry) => choices.locate(&["tables", entry, key]),
            None => choices.locate(&[key]),
        }
    }
}

/// A [`Rule`] for each of the project's tables.
#[derive(Debug)]
pub(crate) struct Rules {
    rules: TiVec<TableId, Rule>,
    ids: TiVec<TableId, String>,
    by_id: FxHashMap<String, TableId>,
}

impl std::ops::Index<TableId> for Rules {
    type Output = Rule;

    fn index(&self, table: TableId) -> &Rule {
        &self.rules[table]
    }
}

impl Rules {
    pub(crate) fn new(choices: &Choices, project: &Project) -> Result<Self> {
        let ids: TiVec<TableId, _> = project.tables.iter().map(|table| table.id()).collect();
        let by_id = ids.iter().cloned().zip(ids.keys()).collect();
        let mut rules = Self {
            rules: ti_vec![Rule::default(); ids.len()],
            ids,
            by_id,
        };
        let (own, patterns): (Vec<_>, Vec<_>) = choices
            .file
            .tables
            .iter()
            .partition(|(key, _)| rules.by_id.contains_key(*key));
        for (key, entry) in patterns.into_iter().chain(own) {
            if entry.columns.is_some() && entry.exclude_columns.is_some() {
                return Err(
                    invalid(format!("{key} has both `columns` and `exclude_columns`"))
                        .at(choices.locate(&["tables", key, "exclude_columns"]))
                        .help("keep one of the two"),
                );
            }
            for table in rules
                .matching(key)
                .map_err(|error| error.at(choices.locate(&["tables", key])))?
            {
                let rule = &mut rules.rules[table];
                rule.all = entry.clone().over(std::mem::take(&mut rule.all));
                rule.entries.push(key.clone());
                if rules.ids[table] == *key {
                    rule.own = entry.clone();
                }
            }
        }
        if let Some(select) = &choices.file.select {
            rules.rules.iter_mut().for_each(|rule| rule.excluded = true);
            for (index, pattern) in select.as_slice().iter().enumerate() {
                let found = Selector::new(pattern).tables(project);
                for table in found
                    .map_err(|error| error.at(choices.locate(&["select", &index.to_string()])))?
                {
                    rules.rules[table].excluded = false;
                }
            }
        }
        Ok(rules)
    }

    /// The table with this `source.table`.
    pub(crate) fn find(&self, id: &str) -> Result<TableId> {
        self.by_id.get(id).copied().ok_or_else(|| self.unknown(id))
    }

    fn matching(&self, pattern: &str) -> Result<Vec<TableId>> {
        if self.by_id.contains_key(pattern) || !pattern.contains('*') {
            return Ok(vec![self.find(pattern)?]);
        }
        let found: Vec<_> = self
            .ids
            .keys()
            .filter(|&table| matches(pattern, &self.ids[table]))
            .collect();
        if found.is_empty() {
            Err(self.unknown(pattern))
        } else {
            Ok(found)
        }
    }

    fn unknown(&self, id: &str) -> Diagnostic {
        Diagnostic::error(
            Code::UnknownTable,
            format!("no enabled source table is named `{id}`"),
        )
        .help(match nearest(id, self.ids.iter().map(String::as_str)) {
            Some(name) => format!("did you mean `{name}`? Tables are named `source.table`"),
            None => "this project declares no sources".into(),
        })
    }
}
