//! The places in a project's YAML that hold an entry of ours.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::layout::{SAMPLE_FOLDERS, is_gate};
use crate::project::files::{PROJECT_FILE, SELECTORS_FILE};
use crate::support::yaml::{self, Entry, Mark, Node};

pub(super) const SELECTOR: &str = "thimble_samples";
const GUARD: &str = "thimble_guard(";
const HOOKS: &str = "on-run-start";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Spot {
    /// `models.<project>.<folder>`
    Gate { project: String, folder: String },
    /// An item of `on-run-start`.
    Hook,
    /// An item of `selectors`.
    Selector,
    /// The `default` of a selector of the project's own.
    Default { selector: String },
}

impl Spot {
    pub fn file(&self) -> &'static str {
        match self {
            Self::Gate { .. } | Self::Hook => PROJECT_FILE,
            Self::Selector | Self::Default { .. } => SELECTORS_FILE,
        }
    }

    /// The keys that lead to the mapping or list which holds the entry.
    pub(crate) fn parents(&self) -> Vec<&str> {
        match self {
            Self::Gate { project, .. } => vec!["models", project],
            Self::Hook => vec![HOOKS],
            Self::Selector | Self::Default { .. } => vec!["selectors"],
        }
    }

    /// As many of the [`Self::parents`] as exist.
    pub(super) fn holders<'a>(&self, root: &'a Node) -> Vec<&'a Entry> {
        let step =
            |node: &mut &'a Node, key: &str| node.entry(key).inspect(|entry| *node = &entry.node);
        self.parents().into_iter().scan(root, step).collect()
    }

    pub(super) fn all_in(root: &Node) -> Vec<Self> {
        let project = root["name"].text().unwrap_or_default();
        let gates = SAMPLE_FOLDERS
            .into_iter()
            .filter(|folder| is_gate(&root["models"][project.as_str()][folder]));
        let gates = gates.map(|folder| Self::Gate {
            project: project.clone(),
            folder: folder.to_owned(),
        });
        gates
            .chain([Self::Hook, Self::Selector])
            .filter(|spot| spot.find(root).is_some())
            .collect()
    }

    /// Where the entry starts, and its value.
    pub(super) fn find<'a>(&self, root: &'a Node) -> Option<(Mark, &'a Node)> {
        let holder = self
            .parents()
            .into_iter()
            .fold(root, |node, key| &node[key]);
        let item = || {
            holder
                .items()
                .iter()
                .find(|item| self.is_item(&item.to_json()))
        };
        match self {
            Self::Gate { folder, .. } => holder.entry(folder).map(|entry| (entry.key, &entry.node)),
            Self::Hook | Self::Selector => item().map(|item| (item.mark, item)),
            Self::Default { .. } => item()?
                .entry("default")
                .map(|entry| (entry.key, &entry.node)),
        }
    }

    fn is_item(&self, item: &Json) -> bool {
        match self {
            Self::Gate { .. } => false,
            Self::Hook => item.as_str().is_some_and(|hook| hook.contains(GUARD)),
            Self::Selector => item["name"] == SELECTOR,
            Self::Default { selector } => item["name"] == **selector,
        }
    }

    /// The value that the entry has once `snippet` is spliced in.
    pub fn value_of(&self, snippet: &str) -> Json {
        let root = yaml::parse("a scaffold".as_ref(), snippet).expect("scaffolds give valid YAML");
        match self {
            Self::Gate { folder, .. } => root[folder.as_str()].to_json(),
            Self::Hook | Self::Selector => root.items()[0].to_json(),
            Self::Default { .. } => root.to_json(),
        }
    }

    /// All that the file means apart from the entry. To dbt an empty holder is the same as none,
    /// and one hook the same as a list of one.
    pub(super) fn rest(&self, root: &Node) -> Json {
        let mut rest = root.to_json();
        self.strip(&mut rest, &self.parents());
        rest
    }

    fn strip(&self, value: &mut Json, parents: &[&str]) {
        if value.is_string() && *self == Self::Hook && parents.is_empty() {
            *value = Json::Array(vec![value.take()]);
        }
        match (&mut *value, parents.split_first(), self) {
            (Json::Object(map), Some((&key, below)), _) => {
                map.get_mut(key)
                    .into_iter()
                    .for_each(|child| self.strip(child, below));
                map.retain(|other, child| other != key || !child.is_null());
            }
            (Json::Object(map), None, Self::Gate { folder, .. }) => drop(map.remove(folder)),
            (Json::Array(items), None, Self::Default { .. }) => {
                items
                    .iter_mut()
                    .filter(|item| self.is_item(item))
                    .for_each(|item| item["default"] = Json::Null);
            }
            (Json::Array(items), None, _) => items.retain(|item| !self.is_item(item)),
            _ => {}
        }
        if value.as_object().is_some_and(|map| map.is_empty())
            || value.as_array().is_some_and(Vec::is_empty)
        {
            *value = Json::Null;
        }
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gate { project, folder } => write!(f, "the gate `models.{project}.{folder}`"),
            Self::Hook => write!(f, "the guard in `{HOOKS}`"),
            Self::Selector => write!(f, "the selector `{SELECTOR}`"),
            Self::Default { selector } => {
                write!(f, "a target condition on the default selector `{selector}`")
            }
        }
    }
}
