//! Declared joins: `erp.lineitem(l_partkey, l_suppkey) -> erp.partsupp(ps_partkey, ps_suppkey)`.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct JoinRule {
    pub child: JoinEnd,
    pub parent: JoinEnd,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinEnd {
    /// `source.table`
    pub table: String,
    /// Columns, or SQL expressions over them.
    pub key: Vec<String>,
}

impl FromStr for JoinRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = end(text).and_then(|(child, rest)| {
            let (parent, rest) = end(rest.trim_start().strip_prefix("->")?)?;
            rest.trim().is_empty().then_some(Self { child, parent })
        });
        let rule = parsed.ok_or_else(|| {
            format!("`{text}` is not of the form `source.child(column) -> source.parent(column)`")
        })?;
        match (rule.child.key.len(), rule.parent.key.len()) {
            (child, parent) if child == parent => Ok(rule),
            (child, parent) => Err(format!(
                "the two sides must list as many columns, but have {child} and {parent}"
            )),
        }
    }
}

impl FromStr for JoinEnd {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match end(text) {
            Some((end, rest)) if rest.trim().is_empty() => Ok(end),
            _ => Err(format!(
                "`{text}` is not of the form `source.table(column)`"
            )),
        }
    }
}

impl TryFrom<String> for JoinRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Reads `table(a, b)` off the front of `text`, and gives back the rest.
fn end(text: &str) -> Option<(JoinEnd, &str)> {
    let (table, list) = text.split_once('(')?;
    let mut key = Vec::new();
    let (mut depth, mut quote, mut start) = (0usize, None, 0);
    for (at, c) in list.char_indices() {
        match (quote, c) {
            (Some(open), _) => quote = Some(open).filter(|_| c != open),
            (None, '\'' | '"' | '`') => quote = Some(c),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') if depth > 0 => depth -= 1,
            (None, ',' | ')') if depth == 0 => {
                key.push(
                    Some(list[start..at].trim())
                        .filter(|part| !part.is_empty())?
                        .to_owned(),
                );
                start = at + 1;
                if c == ')' {
                    return Some((
                        JoinEnd {
                            table: table.trim().to_owned(),
                            key,
                        },
                        &list[start..],
                    ));
                }
            }
            _ => {}
        }
    }
    None
}
