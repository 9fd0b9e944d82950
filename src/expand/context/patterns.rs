//! `modules.re`. A pattern that needs look-around or back-references gives the unknown.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Object, ObjectRepr, Tuple};
use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

use super::Render;
use crate::expand::interpreter::Host;
use crate::expand::interpreter::{Args, Outcome, list};

/// Python's flags, with their values and their letters inside a pattern.
const FLAGS: [(&str, i64, &str); 4] = [
    ("IGNORECASE", 2, "I"),
    ("MULTILINE", 8, "M"),
    ("DOTALL", 16, "S"),
    ("VERBOSE", 64, "X"),
];

/// What a render pays for each pattern, whether or not another render has compiled it already.
const COMPILE_STEPS: usize = 10_000;

thread_local! {
    static COMPILED: RefCell<FxHashMap<String, Option<Rc<Regex>>>> = RefCell::default();
}

/// What `re.compile` gives: the pattern with its flags written into it.
#[derive(Debug)]
struct Pattern(String);

/// The groups of a match, each with its name if it has one.
#[derive(Debug)]
struct Match(Vec<(Option<String>, Value)>);

impl Object for Pattern {}

impl Object for Match {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let named = || {
            self.0
                .iter()
                .find(|(name, _)| name.is_some() && name.as_deref() == key.as_str())
        };
        key.as_usize()
            .map_or_else(named, |index| self.0.get(index))
            .map(|(_, text)| text.clone())
    }
}

pub(super) fn constant(path: &str) -> Option<Value> {
    let name = path.strip_prefix("modules.re.")?;
    FLAGS
        .iter()
        .find(|(long, _, short)| name == *long || name == *short)
        .map(|flag| flag.1.into())
}

impl Render<'_> {
    pub(super) fn pattern_function(&mut self, name: &str, args: &Args) -> Outcome<Value> {
        let pattern = args.value(0, "pattern");
        let pattern = pattern
            .downcast_object_ref::<Pattern>()
            .map_or_else(|| pattern.to_string(), |known| known.0.clone());
        let (text_at, flags_at) = match name {
            "escape" => return Ok(regex::escape(&pattern).into()),
            "compile" => (0, 1),
            "sub" => (2, 4),
            "split" => (1, 3),
            _ => (1, 2),
        };
        let flags = args.value(flags_at, "flags").as_i64().unwrap_or_default();
        let letters = FLAGS
            .iter()
            .filter(|flag| flags & flag.1 != 0)
            .map(|flag| format!("(?{})", flag.2.to_lowercase()));
        let pattern = letters.collect::<String>() + &pattern;
        let text = args.value(text_at, "string").to_string();
        self.host.check_known(&text.as_str().into())?;
        let is_new = self.host.patterns.insert(pattern.clone());
        // A counted repeat is compiled once for each count.
        let compile_steps = if pattern.contains('{') {
            20 * COMPILE_STEPS
        } else {
            COMPILE_STEPS
        };
        self.spend(pattern.len() + text.len() + if is_new { compile_steps } else { 0 })?;
        let regex = match name {
            "compile" => return Ok(Value::from_object(Pattern(pattern))),
            "match" => compiled(format!(r"\A(?:{pattern})")),
            "fullmatch" => compiled(format!(r"\A(?:{pattern})\z")),
            _ => compiled(pattern),
        };
        let Some(regex) = regex else {
            return self.host.guess("the regular expression is not supported");
        };
        Ok(match name {
            "match" | "fullmatch" | "search" => regex
                .captures(&text)
                .map(|found| groups(&regex, &found))
                .into(),
            "finditer" => list(
                regex
                    .captures_iter(&text)
                    .map(|found| groups(&regex, &found)),
            ),
            "findall" => list(regex.captures_iter(&text).map(|found| found_texts(&found))),
            "split" => list(regex.split(&text)),
            "sub" => {
                let replacement = replacement(args.str(1, "repl").unwrap_or_default());
                self.spend_on_text(
                    regex
                        .find_iter(&text)
                        .count()
                        .saturating_mul(replacement.len()),
                )?;
                regex
                    .replacen(
                        &text,
                        args.value(3, "count").as_usize().unwrap_or_default(),
                        replacement,
                    )
                    .into()
            }
            _ => self
                .host
                .guess(format_args!("`re.{name}` is not supported"))?,
        })
    }

    pub(super) fn pattern_method(
        &mut self,
        receiver: &Value,
        name: &str,
        args: &Args,
    ) -> Outcome<Option<Value>> {
        if receiver.downcast_object_ref::<Pattern>().is_some() {
            let mut args = args.clone();
            args.positional.insert(0, receiver.clone());
            return self.pattern_function(name, &args).map(Some);
        }
        Ok(match (receiver.downcast_object_ref::<Match>(), name) {
            (Some(_), "group") => receiver
                .get_item(args.positional.first().unwrap_or(&0.into()))
                .ok(),
            (Some(found), "groups") => Some(
                Tuple::new(
                    found
                        .0
                        .iter()
                        .skip(1)
                        .map(|group| group.1.clone())
                        .collect(),
                )
                .into(),
            ),
            _ => None,
        })
    }
}

fn compiled(pattern: String) -> Option<Rc<Regex>> {
    COMPILED.with_borrow_mut(|all| {
        all.entry(pattern)
            .or_insert_with_key(|pattern| Regex::new(pattern).ok().map(Rc::new))
            .clone()
    })
}

fn groups(regex: &Regex, found: &Captures) -> Value {
    let texts = found
        .iter()
        .map(|group| group.map(|group| group.as_str()).into());
    Value::from_object(Match(
        regex
            .capture_names()
            .map(|name| name.map(str::to_owned))
            .zip(texts)
            .collect(),
    ))
}

/// What `findall` lists for one match: all of it, its one group, or a tuple of its groups.
fn found_texts(found: &Captures) -> Value {
    let text = |index| Value::from(found.get(index).map_or("", |group| group.as_str()));
    match found.len() {
        length @ (1 | 2) => text(length - 1),
        length => Tuple::new((1..length).map(text).collect()).into(),
    }
}

/// Python writes a group as `\1` or `\g<name>`, and the regex crate as `${1}`.
fn replacement(python: &str) -> String {
    let escaped = python.replace('$', "$$");
    let group = compiled(r"\\(?:([0-9]+)|g<([A-Za-z0-9_]+)>)".into());
    group.map_or(escaped.clone(), |group| {
        group.replace_all(&escaped, "$${${1}${2}}").into()
    })
}
