//! Jinja's `cycler()` and `joiner()`, which remember how often they were used.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use minijinja::Value;
use minijinja::value::{Object, ObjectRepr};

use super::Args;

#[derive(Debug)]
pub(super) enum Helper {
    MakeCycler,
    MakeJoiner,
    Cycler {
        items: Vec<Value>,
        position: AtomicUsize,
    },
    Joiner {
        separator: Value,
        was_used: AtomicBool,
    },
}

impl Helper {
    pub(super) fn named(name: &str) -> Option<Value> {
        match name {
            "cycler" => Some(Value::from_object(Self::MakeCycler)),
            "joiner" => Some(Value::from_object(Self::MakeJoiner)),
            _ => None,
        }
    }

    pub(super) fn call(&self, args: Args) -> Option<Value> {
        match self {
            Self::MakeCycler => Some(Value::from_object(Self::Cycler {
                items: args.positional,
                position: 0.into(),
            })),
            Self::MakeJoiner => Some(Value::from_object(Self::Joiner {
                separator: args.get(0, "sep").cloned().unwrap_or(", ".into()),
                was_used: false.into(),
            })),
            Self::Joiner {
                separator,
                was_used,
            } if was_used.swap(true, Relaxed) => Some(separator.clone()),
            Self::Joiner { .. } => Some("".into()),
            Self::Cycler { .. } => None,
        }
    }

    pub(super) fn method(&self, name: &str) -> Option<Value> {
        let Self::Cycler { position, .. } = self else {
            return None;
        };
        match name {
            "next" => {
                let current = self.current();
                position.fetch_add(1, Relaxed);
                current
            }
            "reset" => {
                position.store(0, Relaxed);
                Some(().into())
            }
            _ => None,
        }
    }

    fn current(&self) -> Option<Value> {
        let Self::Cycler { items, position } = self else {
            return None;
        };
        items
            .get(position.load(Relaxed).checked_rem(items.len())?)
            .cloned()
    }
}

impl Object for Helper {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.current().filter(|_| key.as_str() == Some("current"))
    }

    fn render(self: &Arc<Self>, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("<helper>")
    }
}
