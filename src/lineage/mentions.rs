//! Finds own names and pseudo columns in SQL that does not parse, from its tokens alone.

use rustc_hash::{FxHashMap, FxHashSet};
use sqlparser::keywords::{Keyword, RESERVED_FOR_TABLE_ALIAS};
use sqlparser::tokenizer::{Token, TokenWithSpan, Word};

use super::catalog::Catalog;
use super::grammar::key;
use super::lower::file_line;
use super::outline::Mentions;
use super::parse;
use super::repair::keyword;
use crate::expand::{self, Query};
use crate::project::Relation;

pub fn scan(query: &Query, catalog: &Catalog, found: &mut Mentions) {
    let tokens = parse::tokens(&query.sql, catalog.grammar).0;
    let token = |index: Option<usize>| index.and_then(|index| tokens.get(index)).map(|token| &token.token);
    let words = tokens.iter().enumerate().filter_map(|(index, TokenWithSpan { token, span })| match token {
        Token::Word(word) => Some((index, word, file_line(&query.lines, span.start.line as usize))),
        _ => None,
    });
    let (mut tables, mut pseudo_columns) = (Vec::new(), Vec::new());
    let (mut qualifiers, mut defined) = (FxHashMap::default(), FxHashSet::default());
    for (index, word, line) in words {
        let (before, after) = (token(index.checked_sub(1)), token(Some(index + 1)));
        if let Some(Relation::Table(table)) = expand::relation(&word.value).filter(|_| after != Some(&Token::Period)) {
            tables.push((table, line, after.is_some_and(starts_alias)));
        } else if catalog.grammar.is_pseudo_column(&word.value) {
            pseudo_columns.push((&word.value, line));
        } else if after == Some(&Token::Period) {
            *qualifiers.entry(key(&word.value)).or_default() |= before == Some(&Token::Period);
        } else if after.map(keyword) == Some(Keyword::AS) && token(Some(index + 2)) == Some(&Token::LParen) {
            defined.insert(key(&word.value));
        }
    }
    for (table, line, is_aliased) in tables {
        let name = key(catalog.identifier(Relation::Table(table)));
        if let Some(&with_schema) = qualifiers.get(&name).filter(|_| !is_aliased && !defined.contains(&name)) {
            found.own_names.push((table, line, with_schema));
        }
        found.pseudo_columns.extend(pseudo_columns.iter().map(|(name, line)| (table, (*name).clone(), *line)));
    }
}

fn starts_alias(token: &Token) -> bool {
    matches!(token, Token::Word(Word { keyword, .. }) if !RESERVED_FOR_TABLE_ALIAS.contains(keyword))
}
