//! Keeps SQL parseable around what cannot be known: a macro of a package that is not installed,
//! or the columns of a table.

use std::ops::Range;

use minijinja::Value;
use minijinja::value::ValueKind;

use super::engine::{Args, Outcome, fail};
use super::{OPAQUE, relation};

/// The name of the one column that stands for all those of an undocumented table.
pub const ANY_COLUMN: &str = "thimble_opaque_column";

/// What the call of an unknown macro prints: the arguments that look like SQL stay visible, so
/// that later stages see which columns it depends on.
pub fn call(args: &Args) -> String {
    let values = args.positional.iter().chain(args.named.iter().map(|(_, value)| value));
    let flat = values.flat_map(|value| match value.kind() {
        ValueKind::Seq => value.try_iter().into_iter().flatten().collect(),
        _ => vec![value.clone()],
    });
    let expression = |value: Value| Some(value.as_str().filter(|text| is_expression(text))?.trim().replace('\n', " "));
    format!("{OPAQUE}({})", flat.filter_map(expression).collect::<Vec<_>>().join(", "))
}

/// Names, literals and calls, joined by operators.
fn is_expression(text: &str) -> bool {
    const KEYWORDS: [&str; 8] = ["select", "from", "where", "order", "group", "table", "all", "end"];
    let (mut depth, mut wants_operand) = (0usize, true);
    for span in lexemes(text) {
        let lexeme = &text[span];
        match lexeme.as_bytes()[0] {
            b'(' => depth += 1,
            b')' if depth > 0 => (depth, wants_operand) = (depth - 1, false),
            _ if depth > 0 => {}
            b'.' | b'+' | b'-' | b'*' | b'/' if !wants_operand => wants_operand = true,
            b':' | b'|' if !wants_operand || text.contains("::") || text.contains("||") => wants_operand = true,
            first if wants_operand && is_operand(first) && !is_one_of(lexeme, &KEYWORDS) => wants_operand = false,
            _ => return false,
        }
    }
    let is_balanced = text.matches('\'').count().is_multiple_of(2);
    depth == 0 && !wants_operand && is_balanced && !text.contains("--") && relation(text).is_none()
}

/// Fits each stand-in to the place where it ended up. No line moves.
pub fn settle(sql: String) -> Outcome<String> {
    if !sql.contains(OPAQUE) {
        return Ok(sql);
    }
    let spans: Vec<_> = lexemes(&sql).collect();
    let lexeme = |at: usize| spans.get(at).map_or("", |span| &sql[span.clone()]);
    let (mut settled, mut copied) = (String::new(), 0);
    let (mut kept, mut at) = (Vec::new(), 0);
    while at < spans.len() {
        let is_call = lexeme(at) == OPAQUE && lexeme(at + 1) == "(";
        let last = if is_call { closing(at + 1, lexeme) } else { at };
        let span = spans[at].start..spans.get(last).map_or(sql.len(), |span| span.end);
        let after = [lexeme(last + 1), lexeme(last + 2)];
        let replacement = match lexeme(at) {
            OPAQUE => fit(&sql[span.clone()], &kept, after),
            _ if lexeme(at).trim_matches(['"', '`']) == ANY_COLUMN => is_select_item(&kept, after).then(|| "*".into()),
            _ => None,
        };
        if replacement.as_deref() != Some("") {
            kept.push(lexeme(last));
        }
        if let Some(replacement) = replacement {
            settled.extend([&sql[copied..span.start], &replacement]);
            settled.extend(sql[span.clone()].matches('\n').skip(replacement.matches('\n').count()));
            copied = span.end;
        }
        at = last + 1;
    }
    if kept.is_empty() {
        return fail("its SQL comes from a macro that is not installed, or from a query");
    }
    Ok(settled + &sql[copied..])
}

/// What `text` must become between the lexemes `before` and `after` it.
fn fit(text: &str, before: &[&str], after: [&str; 2]) -> Option<String> {
    const SET_OPERATORS: [&str; 3] = ["union", "intersect", "except"];
    const BEFORE_OPERAND: [&str; 23] = [
        "select", "distinct", "from", "join", "on", "where", "and", "or", "not", "by", "having", "qualify", "case",
        "when", "then", "else", "as", "in", "like", "between", "limit", "interval", "with",
    ];
    let query = || Some(format!("select {text} from {OPAQUE}"));
    let back = |steps: usize| before.len().checked_sub(steps).map_or("", |at| before[at]);
    let starts_query = is_one_of(back(1), &SET_OPERATORS)
        || (is_one_of(back(2), &SET_OPERATORS) && back(1) != "(")
        || (back(1) == "(" && is_one_of(back(2), &["as", "from", "join", "exists"]));
    let follows_operand =
        back(1) == ")" || back(1).bytes().next().is_some_and(is_operand) && !is_one_of(back(1), &BEFORE_OPERAND);
    if is_one_of(after[0], &SET_OPERATORS) && (starts_query || before.is_empty())
        || starts_query && matches!(after[0], ")" | "")
    {
        query()
    } else if before.is_empty() || starts_query || follows_operand || back(1) == ";" {
        Some(String::new())
    } else if back(1).eq_ignore_ascii_case("in") {
        Some(format!("({text})"))
    } else {
        None
    }
}

fn is_select_item(before: &[&str], after: [&str; 2]) -> bool {
    let before = before.strip_suffix(&["."]).map_or(before, |rest| &rest[..rest.len().saturating_sub(1)]);
    let mut depth = 0;
    let clause = before.iter().rev().take(2000).find(|&&lexeme| {
        depth += i32::from(lexeme == ")") - i32::from(lexeme == "(");
        depth < 0 || (depth == 0 && is_one_of(lexeme, &["select", "from", "by"]))
    });
    clause.is_some_and(|clause| clause.eq_ignore_ascii_case("select"))
        && before.last().is_some_and(|last| is_one_of(last, &["select", "distinct", ","]))
        && is_one_of(after[0], &[",", "from"])
}

/// The position of the bracket that closes the one at `open`.
fn closing<'a>(open: usize, lexeme: impl Fn(usize) -> &'a str) -> usize {
    let mut depth = 0;
    let closes = |&at: &usize| {
        depth += i32::from(lexeme(at) == "(") - i32::from(lexeme(at) == ")");
        depth == 0 || lexeme(at).is_empty()
    };
    (open..).find(closes).unwrap_or(open)
}

fn is_one_of(lexeme: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(lexeme))
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn is_operand(first: u8) -> bool {
    is_word(first) || b"'\"`".contains(&first)
}

/// The words, quoted texts and single signs of `sql`, without its comments.
fn lexemes(sql: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (sql.as_bytes(), 0);
    let past = move |from: usize, end: &[u8]| {
        memchr::memmem::find(&bytes[from..], end).map_or(bytes.len(), |found| from + found + end.len())
    };
    std::iter::from_fn(move || {
        loop {
            let start = at;
            let (end, is_lexeme) = match &bytes[start..] {
                [] => return None,
                [b'-', b'-', ..] => (past(start, b"\n"), false),
                [b'/', b'*', ..] => (past(start + 2, b"*/"), false),
                [quote @ (b'\'' | b'"' | b'`'), ..] => (past(start + 1, &[*quote]), true),
                rest @ [first, ..] if is_word(*first) => {
                    (start + rest.iter().take_while(|b| is_word(**b)).count(), true)
                }
                [first, ..] => (start + 1, !first.is_ascii_whitespace()),
            };
            at = end;
            if is_lexeme {
                return Some(start..end);
            }
        }
    })
}
