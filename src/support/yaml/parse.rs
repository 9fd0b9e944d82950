//! Text to [`Node`], within limits that keep a hostile file from exhausting time or memory.

use std::cell::{Cell, RefCell};
use std::fmt;

use camino::Utf8Path;
use serde::de::value::EnumAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, IgnoredAny, Visitor};
use serde_yaml::{Marker, Spanned};

use super::{Entry, Map, Mark, Node, Value};
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Location, Result, line_at};

/// Values below this depth are checked for syntax and read as null: dbt gives them no meaning,
/// and the YAML library builds nothing deeper than 128.
const KEPT_DEPTH: usize = 100;
/// The scanner's time grows with the square of the depth of `[` and `{`.
const MAX_OPEN_BRACKETS: usize = 1000;
/// Aliases may grow a file to this many bytes of values, plus `GROWTH` times its size.
const BASE_BUDGET: usize = 32 << 20;
const GROWTH: usize = 16;
const NODE_COST: usize = 32;

/// What the visitor, which serde hands no context, has to know about the parse under way.
#[derive(Clone, Copy, Default)]
struct Progress {
    depth: usize,
    budget: usize,
    /// The length of the byte order mark that was cut off.
    shift: usize,
}

thread_local! {
    static PROGRESS: Cell<Progress> = Cell::default();
    static BODY: RefCell<String> = RefCell::default();
}

pub fn parse(path: &Utf8Path, text: &str) -> Result<Node> {
    if let Some(offset) = too_deep(text) {
        return Err(Diagnostic::error(
            Code::Limit,
            format!("YAML is nested more than {MAX_OPEN_BRACKETS} deep"),
        )
        .at(Location::new(path, line_at(text, offset)))
        .help("flatten this value, or list the file in .dbtignore"));
    }
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    PROGRESS.set(Progress {
        depth: 0,
        budget: BASE_BUDGET + GROWTH * text.len(),
        shift: text.len() - body.len(),
    });
    BODY.set(body.to_owned());
    let parsed = serde_yaml::from_str(body);
    BODY.take();
    parsed.map_err(|error| {
        let location = Location { file: path.to_owned(), line: error.location().map(|mark| mark.line) };
        let cause = error.to_string();
        if PROGRESS.get().budget == 0 || cause.contains("repetition limit") {
            Diagnostic::error(Code::Limit, "YAML aliases expand to far more than the file's size")
                .at(location)
                .help("write the repeated values with fewer levels of aliases")
        } else {
            Diagnostic::error(Code::InvalidYaml, format!("invalid YAML: {cause}")).at(location).help(
                "mend the syntax here or just above (indentation, tabs, an open quote or bracket), then run again",
            )
        }
    })
}

fn too_deep(text: &str) -> Option<usize> {
    let mut open = 0usize;
    text.bytes().position(|byte| {
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' | b')' => open = open.saturating_sub(1),
            _ => {}
        }
        open > MAX_OPEN_BRACKETS
    })
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let spanned = Spanned::<Value>::deserialize(deserializer)?;
        let start = spanned.span().start;
        if spanned.span().end.index <= start.index {
            BODY.with_borrow(|body| after_alias(body, start))
                .into_iter()
                .for_each(serde_yaml::set_marker);
        }
        let mark = Mark {
            offset: start.index + PROGRESS.get().shift,
            line: start.line,
        };
        Ok(Node {
            value: spanned.into_inner(),
            mark,
        })
    }
}

/// Where the next key or item starts, if there is an alias at `alias`. The library reads an alias
/// by jumping to its anchor, and would go on from there in giving positions.
fn after_alias(body: &str, alias: Marker) -> Option<Marker> {
    let skip_blanks = |mut rest| loop {
        rest = str::trim_start(rest);
        if !rest.starts_with('#') {
            return rest;
        }
        rest = rest.trim_start_matches(|c| c != '\n');
    };
    let name = body.get(alias.index..)?.strip_prefix('*')?;
    let rest = skip_blanks(
        name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-'),
    );
    let dash = rest
        .strip_prefix('-')
        .filter(|item| item.starts_with(char::is_whitespace));
    let index =
        body.len() - skip_blanks(dash.or(rest.strip_prefix([',', ':'])).unwrap_or(rest)).len();
    Some(Marker {
        index,
        line: alias.line + line_at(&body[alias.index..], index - alias.index) - 1,
        ..alias
    })
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let depth = PROGRESS.get().depth;
        if depth > KEPT_DEPTH {
            return IgnoredAny::deserialize(deserializer).map(|_| Value::Null);
        }
        PROGRESS.set(Progress {
            depth: depth + 1,
            ..PROGRESS.get()
        });
        let value = deserializer.deserialize_any(ValueVisitor)?;
        let cost = NODE_COST
            + if let Value::Text(text) = &value {
                text.len()
            } else {
                0
            };
        let budget = PROGRESS.get().budget.saturating_sub(cost);
        PROGRESS.set(Progress {
            depth,
            budget,
            ..PROGRESS.get()
        });
        if budget == 0 {
            Err(de::Error::custom("too large"))
        } else {
            Ok(value)
        }
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> std::result::Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> std::result::Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> std::result::Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> std::result::Result<Value, E> {
        Ok(Value::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> std::result::Result<Value, E> {
        Ok(Value::Number(number.into()))
    }

    fn visit_i128<E>(self, number: i128) -> std::result::Result<Value, E> {
        Ok(Value::Text(number.to_string()))
    }

    fn visit_u128<E>(self, number: u128) -> std::result::Result<Value, E> {
        Ok(Value::Text(number.to_string()))
    }

    fn visit_f64<E>(self, number: f64) -> std::result::Result<Value, E> {
        Ok(serde_json::Number::from_f64(number)
            .map_or_else(|| Value::Text(number.to_string()), Value::Number))
    }

    fn visit_str<E>(self, text: &str) -> std::result::Result<Value, E> {
        Ok(Value::Text(text.to_owned()))
    }

    /// Dates and tagged values arrive as enums.
    fn visit_enum<A: de::EnumAccess<'de>>(self, data: A) -> std::result::Result<Value, A::Error> {
        let value = serde_yaml::Value::deserialize(EnumAccessDeserializer::new(data))?;
        Ok(value
            .as_scalar_string()
            .map_or(Value::Null, |text| Value::Text(text.into_owned())))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(
        self,
        mut access: A,
    ) -> std::result::Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: de::MapAccess<'de>>(
        self,
        mut access: A,
    ) -> std::result::Result<Value, A::Error> {
        let mut map = Map::default();
        let mut merged = Vec::new();
        while let Some((key, node)) = access.next_entry::<Node, Node>()? {
            let mark = key.mark;
            let name = if let Value::Text(name) = key.value {
                name
            } else {
                key.text().unwrap_or_default()
            };
            if name == "<<" {
                merged.push(node);
            } else {
                let repeated = map.contains_key(&name);
                map.insert(
                    name,
                    Entry {
                        key: mark,
                        node,
                        repeated,
                    },
                );
            }
        }
        for (name, entry) in merged.iter().flat_map(Node::items).flat_map(Node::entries) {
            map.entry(name.to_owned()).or_insert_with(|| entry.clone());
        }
        Ok(Value::Map(Box::new(map)))
    }
}
