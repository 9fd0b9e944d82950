//! `select orders.id, _table_suffix from orders ...` uses the table's own name and a pseudo column.
//!
//! This file finds both from the tokens alone, for SQL that does not parse.

use rustc_hash::{FxHashMap, FxHashSet};
use sqlparser::keywords::{Keyword, RESERVED_FOR_TABLE_ALIAS};
use sqlparser::tokenizer::{Token, TokenWithSpan, Word};

use super::catalog::ProjectCatalog;
use super::grammar::name_hash;
use super::lower::file_line;
use super::outline::Mentions;
use super::parse;
use super::repair::keyword;
use crate::expand;
use crate::project::Relation;

pub(crate) fn scan(query: &expand::Query, catalog: &ProjectCatalog, found: &mut Mentions) {
    let tokens = parse::tokens(&query.sql, catalog.grammar).0;
    let token = |index: Option<usize>| {
        index
            .and_then(|index| tokens.get(index))
            .map(|token| &token.token)
    };
    let words = tokens
        .iter()
        .enumerate()
        .filter_map(|(index, TokenWithSpan { token, span })| match token {
            Token::Word(word) => Some((
                index,
                word,
                file_line(&query.lines, span.start.line as usize),
            )),
            _ => None,
        });
    let (mut tables, mut pseudo_columns) = (Vec::new(), Vec::new());
    let (mut qualifiers, mut defined) = (FxHashMap::default(), FxHashSet::default());
    for (index, word, line) in words {
        let (before, after) = (token(index.checked_sub(1)), token(Some(index + 1)));
        if let Some(Relation::Table(table)) =
            expand::relation(&word.value).filter(|_| after != Some(&Token::Period))
        {
            tables.push((table, line, after.is_some_and(starts_alias)));
        } else if catalog.grammar.is_pseudo_column(&word.value) {
            pseudo_columns.push((&word.value, line));
        } else if after == Some(&Token::Period) {
            *qualifiers.entry(name_hash(&word.value)).or_default() |=
                before == Some(&Token::Period);
        } else if after.map(keyword) == Some(Keyword::AS)
            && token(Some(index + 2)) == Some(&Token::LParen)
        {
            defined.insert(name_hash(&word.value));
        }
    }
    for (table, line, is_aliased) in tables {
        let name = name_hash(catalog.identifier(Relation::Table(table)));
        if let Some(&with_schema) = qualifiers
            .get(&name)
            .filter(|_| !is_aliased && !defined.contains(&name))
        {
            found.own_names.push((table, line, with_schema));
        }
        found.pseudo_columns.extend(
            pseudo_columns
                .iter()
                .map(|(name, line)| (table, (*name).clone(), *line)),
        );
    }
}

fn starts_alias(token: &Token) -> bool {
    matches!(token, Token::Word(Word { keyword, .. }) if !RESERVED_FOR_TABLE_ALIAS.contains(keyword))
}
