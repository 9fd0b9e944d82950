//! Picks source tables by name, for `select`, `inspect --select` and `plan PATTERN`.

use crate::project::{Project, TableId};
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Result, nearest};

/// `erp`, `erp.orders` or `erp.order_*`, each also with dbt's `source:` before it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Selector<'a> {
    pattern: &'a str,
}

impl<'a> Selector<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self {
            pattern: text.strip_prefix("source:").unwrap_or(text),
        }
    }

    /// The table that it names in full, if it does.
    pub(crate) fn one_table(self, project: &Project) -> Option<TableId> {
        project.tables.position(|table| table.id() == self.pattern)
    }

    /// At least one table, in the project's order.
    pub(crate) fn tables(self, project: &Project) -> Result<Vec<TableId>> {
        if let Some(table) = self.one_table(project) {
            return Ok(vec![table]);
        }
        let mut found = Vec::new();
        for (id, table) in project.tables.iter_enumerated() {
            if matches(self.pattern, &table.source) || matches(self.pattern, &table.id()) {
                found.push(id);
            }
        }
        if found.is_empty() {
            return Err(self.matches_nothing(project));
        }
        Ok(found)
    }

    fn matches_nothing(self, project: &Project) -> Diagnostic {
        let tables = project.tables.iter();
        let names: Vec<_> = tables
            .flat_map(|table| [table.source.clone(), table.id()])
            .collect();
        let help = match nearest(self.pattern, names.iter().map(String::as_str)) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "this project declares no sources".into(),
        };
        let message = format!("no enabled source or table matches `{}`", self.pattern);
        Diagnostic::error(Code::UnknownTable, message).help(help)
    }
}

/// Whether `text` fits `pattern`, in which `*` matches any text.
pub fn matches(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = text.strip_prefix(parts.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    parts
        .try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))
        .is_some_and(|rest| rest.ends_with(last))
}
