//! The variables and the parts of the target that a render reads, and other values for them that
//! might send it down another arm of an `if`.
//!
//! `{% if var('mode') == 'full' %}` suggests `full` for `mode`. A render with that value gives SQL
//! that a real run can give too, as every other `if` on `mode` follows suit.

use std::fmt;

use minijinja::Value;
use minijinja::machinery::ast::BinOpKind as Operator;
use minijinja::value::ValueKind;

use crate::expand::interpreter::{Decision, OPAQUE, Unknown, is_same_object, is_unknown};

/// How many inputs of one render are followed, and how many values it may suggest.
const MAX_INPUTS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    Var(String),
    Environment(String),
    /// `name`, `schema` or `database`. The adapter is the same on every target.
    Target(&'static str),
}

/// A value for an input.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub input: Input,
    value: Value,
}

#[derive(Default)]
pub(crate) struct Inputs {
    /// These stand in place of the real values.
    given: Vec<Setting>,
    read: Vec<Setting>,
    pub suggested: Vec<Setting>,
    /// The same for two renders that took the same arms.
    pub path: u64,
}

impl Inputs {
    pub(crate) fn given(given: Vec<Setting>) -> Self {
        Self {
            given,
            ..Self::default()
        }
    }

    /// What `input` is in this render, if not its `real` value.
    pub(super) fn read(&mut self, input: Input, real: Value) -> Value {
        if let Some(given) = self.given.iter().find(|given| given.input == input) {
            return given.value.clone();
        }
        let is_new = !self.read.iter().any(|read| read.input == input);
        if is_new && self.read.len() < MAX_INPUTS && !is_unknown(&real) {
            // Emptiness is tested in too many ways to follow: by length, by `!= []`, by `is none`.
            if real.kind() != ValueKind::Bool && !real.is_true() {
                self.suggest(&input, Unknown::value());
            }
            self.read.push(Setting {
                input,
                value: real.clone(),
            });
        }
        real
    }

    pub(super) fn observe(&mut self, decision: Decision) {
        if let Decision::Truth(value) = decision {
            self.path =
                (self.path ^ (1 + u64::from(value.is_true()))).wrapping_mul(0x100_0000_01b3);
        }
        let (Decision::Truth(value) | Decision::Comparison { value, .. }) = decision;
        // A value does not know where it came from, so it counts for each input that has it.
        for at in 0..self.read.len() {
            if is_alike(&self.read[at].value, value) {
                let Setting { input, value: real } = self.read[at].clone();
                for other in other_values(&real, decision) {
                    self.suggest(&input, other);
                }
            }
        }
    }

    fn suggest(&mut self, input: &Input, value: Value) {
        let setting = Setting {
            input: input.clone(),
            value,
        };
        if self.suggested.len() < MAX_INPUTS && !self.suggested.contains(&setting) {
            self.suggested.push(setting);
        }
    }
}

/// Whether `value` is `real`, perhaps after `| lower` or `| int`.
fn is_alike(real: &Value, value: &Value) -> bool {
    match (real.as_str(), value.as_str()) {
        (Some(real), Some(text)) => real.eq_ignore_ascii_case(text),
        (Some(real), None) => value.is_integer() && real.parse().ok() == value.as_i64(),
        (None, Some(text)) => {
            real.kind() == ValueKind::Bool && real.to_string().eq_ignore_ascii_case(text)
        }
        (None, None) if real.as_object().is_some() => is_same_object(real, value),
        (None, None) => real.kind() == value.kind() && real == value,
    }
}

/// The values with which `decision` might fall the other way.
fn other_values(real: &Value, decision: Decision) -> Vec<Value> {
    let (operator, literal) = match (decision, real.kind()) {
        (_, ValueKind::Bool) => return vec![(!real.is_true()).into()],
        (Decision::Truth(_), _) if !real.is_true() => return Vec::new(),
        (Decision::Truth(_), ValueKind::Number) => return vec![0.into()],
        (Decision::Truth(_), ValueKind::String) => return vec!["".into()],
        (Decision::Truth(_), _) => return vec![Vec::<Value>::new().into()],
        (
            Decision::Comparison {
                operator, literal, ..
            },
            _,
        ) => (operator, literal),
    };
    if let Some(number) = literal.as_i64() {
        let near = [number.saturating_sub(1), number, number.saturating_add(1)];
        return near.map(Value::from).into();
    }
    let items = |list: &Value| -> Vec<Value> {
        list.try_iter()
            .into_iter()
            .flatten()
            .take(MAX_INPUTS)
            .collect()
    };
    let mut values = match (operator, real.kind(), literal.kind()) {
        // `'refunds' in var('features')`
        (Operator::In, ValueKind::Seq, ValueKind::String) => {
            let (found, mut others): (Vec<_>, Vec<_>) =
                items(real).into_iter().partition(|item| item == literal);
            if found.is_empty() {
                others.push(literal.clone());
            }
            return vec![others.into()];
        }
        (Operator::In, _, ValueKind::Seq) => items(literal),
        _ => vec![literal.clone()],
    };
    let holds = |value: &Value| {
        let texts = real.as_str().zip(value.as_str());
        texts.is_some_and(|(real, part)| real.to_lowercase().contains(&part.to_lowercase()))
    };
    if values.iter().any(holds) {
        values.retain(|value| !is_alike(real, value));
        values.insert(0, OPAQUE.into());
    }
    values
}

impl PartialEq for Setting {
    fn eq(&self, other: &Self) -> bool {
        self.input == other.input && self.value.to_string() == other.value.to_string()
    }
}

/// `var('mode') is full`
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.input {
            Input::Var(name) => write!(f, "var('{name}')")?,
            Input::Environment(name) => write!(f, "env_var('{name}')")?,
            Input::Target(part) => write!(f, "target.{part}")?,
        }
        match self.value.to_string().as_str() {
            OPAQUE => f.write_str(" has another value"),
            "" => f.write_str(" is empty"),
            value => write!(f, " is {}", value.escape_debug()),
        }
    }
}
