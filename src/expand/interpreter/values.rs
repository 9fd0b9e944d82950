//! The values that minijinja lacks: lists and dicts that change in place, and the unknown.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use serde_json::Value as Json;

use super::{Host, Interpreter, MAX_DEPTH, Outcome, TOO_DEEP, fail};

/// What the unknown prints. A function, name or string that contains this word says nothing about
/// the real text.
pub(crate) const OPAQUE: &str = "thimble_opaque";

type Entries = IndexMap<Value, Value, rustc_hash::FxBuildHasher>;

#[derive(Debug)]
pub(crate) struct List(Mutex<Vec<Value>>);

#[derive(Debug)]
pub(crate) struct Dict {
    entries: Mutex<Entries>,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Changeable,
    /// It holds nothing that can change, so renders can share it.
    Fixed,
    /// Fixed, and the real value has more keys.
    Partial,
}

/// What only a real run knows. Every use of it gives the unknown again,
/// and a loop over it runs once, so that the text around it keeps its shape.
#[derive(Debug)]
pub(crate) struct Unknown(pub String);

pub(crate) fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    Value::from_object(List(Mutex::new(
        items.into_iter().map(Into::into).collect(),
    )))
}

pub(crate) fn dict(entries: impl IntoIterator<Item = (impl Into<Value>, Value)>) -> Value {
    Dict::value(entries, Kind::Changeable)
}

/// A dict that cannot be changed. Its values must be fixed too.
pub(crate) fn fixed(entries: impl IntoIterator<Item = (impl Into<Value>, Value)>) -> Value {
    Dict::value(entries, Kind::Fixed)
}

pub(crate) fn is_unknown(value: &Value) -> bool {
    value.downcast_object_ref::<Unknown>().is_some()
}

/// Whether it is a mapping of the host's that lists no keys, and so is one thing and no collection.
pub(super) fn is_record(value: &Value) -> bool {
    value.kind() == ValueKind::Map
        && value.downcast_object_ref::<Dict>().is_none()
        && value.len() == Some(0)
}

/// Whether both are the very same list or dict.
pub(crate) fn is_same_object(a: &Value, b: &Value) -> bool {
    fn are_one<T: 'static>(a: &Value, b: &Value) -> bool {
        let both = a.downcast_object_ref::<T>().zip(b.downcast_object_ref());
        both.is_some_and(|(a, b)| std::ptr::eq(a, b))
    }
    are_one::<List>(a, b) || are_one::<Dict>(a, b)
}

pub(crate) fn from_json(json: &Json) -> Value {
    match json {
        Json::Array(items) => list(items.iter().map(from_json)),
        Json::Object(entries) => dict(
            entries
                .iter()
                .map(|(key, value)| (key.as_str(), from_json(value))),
        ),
        scalar => fixed_from_json(scalar),
    }
}

pub(crate) fn fixed_from_json(json: &Json) -> Value {
    match json {
        Json::Array(items) => items.iter().map(fixed_from_json).collect(),
        Json::Object(entries) => fixed(
            entries
                .iter()
                .map(|(key, value)| (key.as_str(), fixed_from_json(value))),
        ),
        Json::String(text) => text.as_str().into(),
        scalar => minijinja::value::Serde(scalar).into(),
    }
}

/// The value must have been weighed, so that it is known to be finite.
pub(crate) fn to_json(value: &Value) -> Json {
    let items = || value.try_iter().into_iter().flatten();
    match value.kind() {
        ValueKind::Seq | ValueKind::Iterable if !is_unknown(value) => {
            items().map(|item| to_json(&item)).collect()
        }
        ValueKind::Map if !is_record(value) => items()
            .map(|key| {
                (
                    key.to_string(),
                    to_json(&value.get_item(&key).unwrap_or_default()),
                )
            })
            .collect(),
        ValueKind::Undefined | ValueKind::None | ValueKind::Bool | ValueKind::Number => {
            serde_json::to_value(value).unwrap_or_default()
        }
        _ => value.to_string().into(),
    }
}

impl<'a, H: Host<'a>> Interpreter<'a, H> {
    /// Pays for visiting all of `value`. This is what stops a list that holds itself, or one that
    /// doubles by holding another twice, before it is printed or compared.
    pub(crate) fn weigh(&self, value: &Value) -> Outcome<()> {
        self.weigh_at(value, 0)
    }

    fn weigh_at(&self, value: &Value, depth: usize) -> Outcome<()> {
        self.spend(1 + value.as_str().map_or(0, |text| text.len() / 16))?;
        if depth > MAX_DEPTH / 4 {
            return Err(TOO_DEEP);
        }
        let parts = match Dict::changeable(value) {
            Some(dict) => dict
                .entries()
                .iter()
                .flat_map(|(key, value)| [key.clone(), value.clone()])
                .collect(),
            None if value.kind() == ValueKind::Seq && !is_unknown(value) => self.items(value)?,
            None => Vec::new(),
        };
        parts
            .iter()
            .try_for_each(|part| self.weigh_at(part, depth + 1))
    }

    /// What a loop over `value` visits.
    pub(crate) fn items(&self, value: &Value) -> Outcome<Vec<Value>> {
        self.spend(value.len().unwrap_or_default())?;
        match value.downcast_object_ref::<List>() {
            Some(list) => Ok(list.items().clone()),
            None if is_unknown(value) => Ok(vec![Unknown::value()]),
            None if value.is_none() => self
                .host
                .tolerate("cannot loop over none")
                .map(|()| Vec::new()),
            None => value.try_iter().map_or_else(
                |_| fail(format!("cannot loop over {}", value.kind())),
                |items| Ok(items.collect()),
            ),
        }
    }
}

impl List {
    pub(crate) fn items(&self) -> MutexGuard<'_, Vec<Value>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.items().get(key.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.items().len())
    }
}

impl Dict {
    fn value(entries: impl IntoIterator<Item = (impl Into<Value>, Value)>, kind: Kind) -> Value {
        let entries = Mutex::new(
            entries
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
        );
        Value::from_object(Self { entries, kind })
    }

    /// A fixed dict that stands for one with more keys.
    pub(crate) fn partial(entries: impl IntoIterator<Item = (impl Into<Value>, Value)>) -> Value {
        Self::value(entries, Kind::Partial)
    }

    pub(crate) fn is_partial(value: &Value) -> bool {
        value
            .downcast_object_ref::<Self>()
            .is_some_and(|dict| dict.kind == Kind::Partial)
    }

    pub(crate) fn changeable(value: &Value) -> Option<&Self> {
        value
            .downcast_object_ref::<Self>()
            .filter(|dict| dict.kind == Kind::Changeable)
    }

    pub(crate) fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Object for Dict {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        is_hashable(key).then(|| self.entries().get(key).cloned())?
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.entries().keys().cloned().collect())
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.entries().len())
    }
}

/// As in Python, nothing that can change is a key. Hashing a dict as its own key would deadlock.
pub(crate) fn is_hashable(key: &Value) -> bool {
    let is_fixed = |value: &Value| {
        !value.is_tuple()
            && value.downcast_object_ref::<List>().is_none()
            && value.downcast_object_ref::<Dict>().is_none()
    };
    is_fixed(key)
        || (key.is_tuple()
            && key
                .try_iter()
                .into_iter()
                .flatten()
                .all(|item| is_fixed(&item)))
}

impl Unknown {
    pub(crate) fn value() -> Value {
        Value::from_object(Self(OPAQUE.into()))
    }
}

impl Object for Unknown {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Iterable
    }

    fn get_value(self: &Arc<Self>, _: &Value) -> Option<Value> {
        Some(Self::value())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(vec![OPAQUE.into()])
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
