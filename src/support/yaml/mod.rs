//! YAML as dbt reads it (1.1 booleans, `<<` merges, the last duplicate key wins), with positions.

mod parse;

use indexmap::IndexMap;
use serde_json::Value as Json;

pub use parse::parse;

pub(crate) type Map = IndexMap<String, Entry, rustc_hash::FxBuildHasher>;

/// Where a key or value starts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    pub offset: usize,
    /// Counted from 1.
    pub line: usize,
}

/// A value and its position. Nodes are equal when their values are.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub value: Value,
    pub mark: Mark,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(serde_json::Number),
    /// Dates are kept as text.
    Text(String),
    List(Vec<Node>),
    Map(Box<Map>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Mark,
    pub node: Node,
    /// The same key stands earlier in this mapping too.
    pub(crate) repeated: bool,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

static NULL: Node = Node {
    value: Value::Null,
    mark: Mark { offset: 0, line: 1 },
};

/// A missing key reads as null, so that look-ups chain.
impl std::ops::Index<&str> for Node {
    type Output = Node;

    fn index(&self, key: &str) -> &Node {
        self.entry(key).map_or(&NULL, |entry| &entry.node)
    }
}

impl Node {
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        match &self.value {
            Value::Map(map) => map.get(key),
            _ => None,
        }
    }

    /// The entries of a mapping; none for any other value.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        let map = match &self.value {
            Value::Map(map) => Some(map.iter()),
            _ => None,
        };
        map.into_iter()
            .flatten()
            .map(|(key, entry)| (key.as_str(), entry))
    }

    /// The items of a list, where a lone value counts as a list of one and null as an empty one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            Value::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.value == Value::Null
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// The first of this node and `other` that is not null.
    pub(crate) fn or<'a>(&'a self, other: &'a Node) -> &'a Node {
        if self.is_null() { other } else { self }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Any scalar but null, as text.
    pub fn text(&self) -> Option<String> {
        match &self.value {
            Value::Text(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            Value::Bool(flag) => Some(flag.to_string()),
            _ => None,
        }
    }

    /// The scalars among [`Node::items`], as text.
    pub fn texts(&self) -> Vec<String> {
        self.items().iter().filter_map(Node::text).collect()
    }

    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::Bool(*flag),
            Value::Number(number) => Json::Number(number.clone()),
            Value::Text(text) => Json::String(text.clone()),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(_) => self
                .entries()
                .map(|(key, entry)| (key, entry.node.to_json()))
                .collect(),
        }
    }
}
