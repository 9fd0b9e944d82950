//! `select ID, "ID"` names one column in Snowflake, and two in Postgres.
//!
//! This file applies the warehouse's rules, to give each column name one spelling.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use sqlparser::ast::Ident;
use sqlparser::dialect::{Dialect, GenericDialect, dialect_from_str};

use crate::warehouse::{GrammarRules, Warehouse};

/// How one warehouse reads and writes names.
#[derive(Clone, Copy)]
pub(crate) struct Grammar<'a> {
    pub warehouse: &'a Warehouse,
    pub rules: &'a GrammarRules,
}

/// A column's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ColumnName {
    /// The same for all spellings.
    pub hash: NameHash,
    pub plain: Arc<str>,
    pub spelling: Spelling,
}

/// A name's hash, whatever its case. Queries are read in parallel, so they share no table of names.
pub(crate) type NameHash = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    Bare,
    Quoted,
}

impl<'a> Grammar<'a> {
    pub(crate) fn new(warehouse: &'a Warehouse) -> Self {
        Self {
            warehouse,
            rules: &warehouse.grammar,
        }
    }

    pub(crate) fn dialect(&self) -> Box<dyn Dialect> {
        dialect_from_str(&self.rules.dialect).unwrap_or(Box::new(GenericDialect))
    }

    /// Drops the quotes that change nothing, and writes bare names in lower case.
    pub(crate) fn name(&self, ident: &Ident) -> ColumnName {
        let text = &ident.value;
        let folds_to_itself = || {
            let changes = if self.warehouse.folds_to_upper {
                u8::is_ascii_lowercase
            } else {
                u8::is_ascii_uppercase
            };
            !self.rules.exact_quotes || !text.as_bytes().iter().any(changes)
        };
        match ident.quote_style {
            Some(quote) if !(is_word(text) && folds_to_itself()) => {
                let plain = text.replace(&format!("{quote}{quote}"), &quote.to_string());
                ColumnName {
                    hash: name_hash(&plain),
                    plain: plain.into(),
                    spelling: Spelling::Quoted,
                }
            }
            _ => ColumnName::bare(text),
        }
    }

    /// The name of a column as the warehouse's catalog spells it.
    pub(crate) fn stored_name(&self, text: &str) -> ColumnName {
        self.name(&Ident::with_quote(self.warehouse.quote, text))
    }

    pub(crate) fn sql(&self, name: &ColumnName) -> String {
        match name.spelling {
            Spelling::Quoted => self.warehouse.quoted(&name.plain),
            Spelling::Bare if is_word(&name.plain) => self.warehouse.column(&name.plain),
            Spelling::Bare => name.plain.to_string(),
        }
    }

    /// Whether a table has this column and a copy of it does not.
    pub(crate) fn is_pseudo_column(&self, name: &str) -> bool {
        let listed = self.warehouse.pseudo_columns.iter();
        listed
            .chain(&self.rules.hidden_columns)
            .any(|known| known.eq_ignore_ascii_case(name))
            || self.rules.hidden_prefixes.iter().any(|start| {
                let (head, rest) = name.split_at_checked(start.len()).unwrap_or_default();
                head.eq_ignore_ascii_case(start) && is_word(rest)
            })
    }
}

impl ColumnName {
    pub(crate) fn bare(text: &str) -> Self {
        let mut plain: Arc<str> = text.into();
        if let Some(own) = Arc::get_mut(&mut plain) {
            own.make_ascii_lowercase();
        }
        Self {
            hash: name_hash(text),
            plain,
            spelling: Spelling::Bare,
        }
    }

    /// Stands for a column that has a position and no name.
    pub(crate) fn position(index: usize) -> Self {
        Self::bare(&format!("#{index}"))
    }
}

impl Hash for ColumnName {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

/// FNV-1a over the name in lower case.
pub(crate) fn name_hash(text: &str) -> NameHash {
    let step = |hash: u64, byte: u8| {
        (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3)
    };
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

/// A number that stands for `value`, the same on every run.
pub(crate) fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub(crate) fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
