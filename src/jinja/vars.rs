//! The variables that `var()` gives in one package, in YAML and in SQL alike.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::support::yaml;

#[derive(Debug, Default)]
pub struct Vars(FxHashMap<String, Var>);

#[derive(Debug)]
pub(crate) struct Var {
    /// Not yet rendered.
    pub value: Json,
    /// Its line in the project's own `dbt_project.yml`, if that is what sets it.
    pub line: Option<usize>,
}

/// One `vars:` section.
pub(crate) struct VarSection {
    pub entries: yaml::Node,
    pub is_in_project_file: bool,
}

impl Vars {
    /// The project's section wins over the package's own. In each, what stands under the package's
    /// name wins over what stands at the top.
    pub(crate) fn of(package: &str, own: &VarSection, root: &VarSection) -> Self {
        let mut vars = FxHashMap::default();
        for section in [own, root] {
            let scoped = &section.entries[package];
            for (name, entry) in section.entries.entries().chain(scoped.entries()) {
                let var = Var {
                    value: entry.node.to_json(),
                    line: section.is_in_project_file.then_some(entry.key.line),
                };
                vars.insert(name.to_owned(), var);
            }
        }
        Self(vars)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Var> {
        self.0.get(name)
    }
}

impl Var {
    /// Its value, if that is Jinja such as `{{ source('erp', 'orders') }}`.
    pub(crate) fn template(&self) -> Option<&str> {
        self.value.as_str().filter(|text| super::is_template(text))
    }
}
