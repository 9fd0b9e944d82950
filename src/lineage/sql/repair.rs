//! `a full outer union all corresponding b` becomes `a union all by name b`.
//!
//! Each rule rewrites valid SQL that the parser lacks into SQL with the same lineage.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::marker;
use super::recover::closing;

/// Replaces so many tokens by others.
type TokenEdit = (usize, Vec<Token>);

/// `None` if there is nothing to repair.
pub(crate) fn repaired(tokens: &[TokenWithSpan]) -> Option<Vec<TokenWithSpan>> {
    let rules = [
        union_by_name,
        adjacent_strings,
        typed_array,
        row_type,
        cycle,
        sample,
        numbered_field,
        unpivot_label,
        asof_join,
        asof_using,
        positional_join,
    ];
    let (mut kept, mut at, mut changed) = (Vec::with_capacity(tokens.len()), 0, false);
    let (mut in_unpivot, mut in_asof) = (false, false);
    while let Some(token) = tokens.get(at) {
        in_unpivot = keyword(&token.token) == Keyword::UNPIVOT
            || (in_unpivot && keyword(&token.token) != Keyword::SELECT);
        if keyword(&token.token) == Keyword::JOIN {
            in_asof = false;
        }
        in_asof |= keyword(&token.token) == Keyword::ASOF;
        let cursor = Cursor {
            tokens: &tokens[at..],
            previous: at.checked_sub(1).map(|before| &tokens[before].token),
            in_unpivot,
            in_asof,
        };
        let edit = rules.iter().find_map(|rule| rule(&cursor));
        changed |= edit.is_some();
        let (taken, given) = edit.unwrap_or_else(|| (1, vec![token.token.clone()]));
        kept.extend(
            given
                .into_iter()
                .map(|new| TokenWithSpan::new(new, token.span)),
        );
        at += taken;
    }
    changed.then_some(kept)
}

struct Cursor<'a> {
    tokens: &'a [TokenWithSpan],
    previous: Option<&'a Token>,
    in_unpivot: bool,
    in_asof: bool,
}

impl Cursor<'_> {
    fn token(&self, ahead: usize) -> &Token {
        self.tokens
            .get(ahead)
            .map_or(&Token::EOF, |token| &token.token)
    }

    fn is(&self, ahead: usize, words: &[&str]) -> bool {
        let is_listed = |word: &str| words.iter().any(|listed| listed.eq_ignore_ascii_case(word));
        matches!(self.token(ahead), Token::Word(word) if word.quote_style.is_none() && is_listed(&word.value))
    }

    /// The position after the parenthesis that closes the one at `open`.
    fn after_group(&self, open: usize) -> Option<usize> {
        Some(closing(self.tokens, open)? + 1)
    }
}

/// BigQuery's `full outer union all corresponding`.
fn union_by_name(at: &Cursor) -> Option<TokenEdit> {
    let skip = |position: usize, words: &[&str]| {
        if at.is(position, words) {
            position + 1
        } else {
            position
        }
    };
    let union = skip(skip(0, &["full", "left", "inner"]), &["outer"]);
    if !at.is(union, &["union"]) {
        return None;
    }
    // The word after `union` is `all` or `distinct`.
    let matching = skip(union + 2, &["strict"]);
    let mut length = if at.is(matching, &["corresponding"]) {
        matching + 1
    } else if union > 0 && at.is(matching, &["by"]) {
        matching + 2
    } else {
        return None;
    };
    if at.is(length, &["by", "on"]) {
        length = at.after_group(length + 1).unwrap_or(length);
    }
    Some((
        length,
        ["UNION", "ALL", "BY", "NAME"]
            .map(Token::make_keyword)
            .into(),
    ))
}

/// `'one ' 'text'`
fn adjacent_strings(at: &Cursor) -> Option<TokenEdit> {
    let is_string = |token: &Token| {
        matches!(
            token,
            Token::SingleQuotedString(_) | Token::DoubleQuotedString(_)
        )
    };
    (is_string(at.token(0)) && at.previous.is_some_and(is_string))
        .then(|| (1, vec![Token::StringConcat, at.token(0).clone()]))
}

/// The type in BigQuery's `array<struct<a int64>>[..]`.
fn typed_array(at: &Cursor) -> Option<TokenEdit> {
    if !at.is(0, &["array"]) || *at.token(1) != Token::Lt {
        return None;
    }
    let mut depth = 0;
    let closes = |token: &TokenWithSpan| {
        depth += i32::from(token.token == Token::Lt)
            - i32::from(token.token == Token::Gt)
            - 2 * i32::from(token.token == Token::ShiftRight);
        depth <= 0
    };
    let length = at.tokens[1..].iter().take(2000).position(closes)? + 2;
    (*at.token(length) == Token::LBracket).then(|| (length, Vec::new()))
}

/// Trino's `cast(a as array(row(b varchar)))`. The stand-in keeps the cast out of any key.
fn row_type(at: &Cursor) -> Option<TokenEdit> {
    let is_type =
        at.is(0, &["array", "row", "map"]) && at.previous.map(keyword) == Some(Keyword::AS);
    let length = is_type.then(|| at.after_group(1)).flatten()?;
    (*at.token(length) == Token::RParen).then(|| (length, vec![marker::unknown()]))
}

/// Postgres's `cycle id set seen using path`, after a recursive query.
fn cycle(at: &Cursor) -> Option<TokenEdit> {
    if !at.is(0, &["cycle"]) || at.previous != Some(&Token::RParen) {
        return None;
    }
    let using = (1..20).find(|&ahead| at.is(ahead, &["using"]))?;
    Some((using + 2, Vec::new()))
}

/// DuckDB's `using sample 10% (bernoulli)`, and its `tablesample 10%`.
fn sample(at: &Cursor) -> Option<TokenEdit> {
    let mut length = if at.is(0, &["using"]) && at.is(1, &["sample"]) {
        2
    } else if at.is(0, &["tablesample"]) {
        1
    } else {
        return None;
    };
    loop {
        let is_word = at.is(
            length,
            &[
                "percent",
                "rows",
                "bernoulli",
                "system",
                "reservoir",
                "repeatable",
            ],
        );
        length = match at.token(length) {
            Token::LParen => at.after_group(length)?,
            Token::Number(..) | Token::Mod => length + 1,
            _ if is_word => length + 1,
            _ => return Some((length, Vec::new())),
        };
    }
}

/// `fields.111865`, which is read as a name and a number.
fn numbered_field(at: &Cursor) -> Option<TokenEdit> {
    let (Token::Word(_), Token::Number(number, _)) = (at.token(0), at.token(1)) else {
        return None;
    };
    let field = number
        .strip_prefix('.')
        .filter(|_| at.tokens[0].span.end == at.tokens[1].span.start)?;
    Some((
        2,
        vec![
            at.token(0).clone(),
            Token::Period,
            Token::make_word(field, Some('`')),
        ],
    ))
}

/// The number in `unpivot (a for b in (c as 1))`.
fn unpivot_label(at: &Cursor) -> Option<TokenEdit> {
    (at.in_unpivot && at.is(0, &["as"]) && matches!(at.token(1), Token::Number(..)))
        .then(|| (2, Vec::new()))
}

/// DuckDB's `asof left join b on ..`, which looks rows of `b` up. Snowflake's has a `match_condition`, and parses.
fn asof_join(at: &Cursor) -> Option<TokenEdit> {
    if !at.is(0, &["asof"]) {
        return None;
    }
    let join = (1..4).find(|&ahead| at.is(ahead, &["join"]))?;
    let condition =
        (join..at.tokens.len()).find(|&ahead| at.is(ahead, &["on", "using", "match_condition"]))?;
    if at.is(condition, &["match_condition"]) {
        return None;
    }
    Some((join + 1, ["LEFT", "JOIN"].map(Token::make_keyword).into()))
}

/// In `asof join b using (id, at)`, the last column is compared by order, and is no part of the key.
fn asof_using(at: &Cursor) -> Option<TokenEdit> {
    if !at.in_asof || !at.is(0, &["using"]) {
        return None;
    }
    let end = at.after_group(1)?;
    let Some(comma) = (2..end).rfind(|&ahead| *at.token(ahead) == Token::Comma) else {
        return Some((end, ["ON", "TRUE"].map(Token::make_keyword).into()));
    };
    let kept = (0..comma).map(|ahead| at.token(ahead).clone());
    Some((end, kept.chain([Token::RParen]).collect()))
}

/// DuckDB's `positional join`, which has no key.
fn positional_join(at: &Cursor) -> Option<TokenEdit> {
    (at.is(0, &["positional"]) && at.is(1, &["join"]))
        .then(|| (1, vec![Token::make_keyword("CROSS")]))
}

pub(crate) fn keyword(token: &Token) -> Keyword {
    if let Token::Word(word) = token {
        word.keyword
    } else {
        Keyword::NoKeyword
    }
}
