//! Keeps SQL parseable around what cannot be known: a macro of a package that is not installed,
//! or the columns of a table.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::interpreter::{Args, Outcome, fail};
use super::sql::{Splicer, is_one_of, is_operand, lexemes, unquoted};
use super::{OPAQUE, relation};

/// The name of the one column that stands for all those of an undocumented table.
pub(crate) const ANY_COLUMN: &str = "thimble_opaque_column";

/// The type of a column, where that is not known.
pub(crate) const OWN_TYPE: &str = "thimble_opaque_type";

/// What the call of an unknown macro prints: the arguments that look like SQL stay visible, so
/// that later stages see which columns it depends on.
pub(crate) fn call(args: &Args) -> String {
    let flat = args.all().flat_map(|value| match value.kind() {
        ValueKind::Seq => value.try_iter().into_iter().flatten().collect(),
        _ => vec![value.clone()],
    });
    let expression = |value: Value| {
        Some(
            value
                .as_str()
                .filter(|text| is_expression(text))?
                .trim()
                .replace('\n', " "),
        )
    };
    format!(
        "{OPAQUE}({})",
        flat.filter_map(expression).collect::<Vec<_>>().join(", ")
    )
}

/// Names, literals and calls, joined by operators.
fn is_expression(text: &str) -> bool {
    const KEYWORDS: [&str; 8] = [
        "select", "from", "where", "order", "group", "table", "all", "end",
    ];
    const DATE_PARTS: [&str; 8] = [
        "year", "quarter", "month", "week", "day", "hour", "minute", "second",
    ];
    let (mut depth, mut wants_operand) = (0usize, true);
    for span in lexemes(text) {
        let lexeme = &text[span];
        match lexeme.as_bytes()[0] {
            b'(' => depth += 1,
            b')' if depth > 0 => (depth, wants_operand) = (depth - 1, false),
            _ if depth > 0 => {}
            b'.' | b'+' | b'-' | b'*' | b'/' if !wants_operand => wants_operand = true,
            b':' | b'|' if !wants_operand || text.contains("::") || text.contains("||") => {
                wants_operand = true
            }
            first if wants_operand && is_operand(first) && !is_one_of(lexeme, &KEYWORDS) => {
                wants_operand = false
            }
            _ => return false,
        }
    }
    let is_balanced = text.matches('\'').count().is_multiple_of(2);
    depth == 0
        && !wants_operand
        && is_balanced
        && !text.contains("--")
        && relation(text).is_none()
        && !is_one_of(text, &DATE_PARTS)
}

/// Fits each stand-in to the place where it ended up. No line moves.
pub(crate) fn settle(sql: String) -> Outcome<String> {
    if !sql.contains(OPAQUE) {
        return Ok(sql);
    }
    let sql = without_own_casts(sql);
    let spans: Vec<_> = lexemes(&sql).collect();
    let lexeme = |at: usize| spans.get(at).map_or("", |span| &sql[span.clone()]);
    let is_any_column = |at| unquoted(lexeme(at)).eq_ignore_ascii_case(ANY_COLUMN);
    let (mut splicer, mut kept, mut at) = (Splicer::new(&sql), Vec::new(), 0);
    while at < spans.len() {
        let last = match lexeme(at + 1) {
            "(" if lexeme(at) == OPAQUE => closing(at + 1, lexeme),
            word if is_any_column(at)
                && word.eq_ignore_ascii_case("as")
                && is_any_column(at + 2) =>
            {
                at + 2
            }
            _ => at,
        };
        let span = spans[at].start..spans.get(last).map_or(sql.len(), |span| span.end);
        let replacement = match lexeme(at) {
            OPAQUE => fit(&sql[span.clone()], &kept, lexeme(last + 1)),
            _ => (is_any_column(at) && is_select_item(&kept, lexeme(last + 1))).then(|| "*".into()),
        };
        if replacement.as_deref() != Some("") {
            kept.push(lexeme(last));
        }
        if let Some(replacement) = replacement {
            splicer.replace(span, &replacement);
        }
        at = last + 1;
    }
    if kept.is_empty() {
        return fail("its SQL comes from a macro that is not installed, or from a query");
    }
    Ok(splicer.finish())
}

/// A macro that unions relations casts each column to its own type, which changes nothing.
fn without_own_casts(sql: String) -> String {
    if !sql.contains(OWN_TYPE) {
        return sql;
    }
    let spans: Vec<_> = lexemes(&sql).collect();
    let mut splicer = Splicer::new(&sql);
    for cast in spans.windows(6) {
        let word = |at: usize| &sql[cast[at].clone()];
        if word(4) == OWN_TYPE && is_one_of(word(0), &["cast"]) && (word(1), word(5)) == ("(", ")")
        {
            splicer.replace(cast[0].start..cast[5].end, word(2));
        }
    }
    splicer.finish()
}

/// What `text` must become between the lexemes `before` and `after` it: a query where one is
/// due, nothing where it stands as a statement or a clause, and otherwise the value that it is.
fn fit(text: &str, before: &[&str], after: &str) -> Option<String> {
    const SET_OPERATORS: [&str; 3] = ["union", "intersect", "except"];
    const BEFORE_OPERAND: &str = "select distinct all from join on where and or not by having qualify case when then \
        else as in like ilike rlike between limit offset top interval with over zone date time timestamp datetime";
    let back = |steps: usize| before.len().checked_sub(steps).map_or("", |at| before[at]);
    let starts_query = match back(1) {
        "(" => is_one_of(back(2), &["as", "from", "join", "exists"]),
        word => {
            is_one_of(word, &SET_OPERATORS)
                || is_one_of(back(2), &SET_OPERATORS) && is_one_of(word, &["all", "distinct"])
        }
    };
    let wants_operand = BEFORE_OPERAND
        .split(' ')
        .any(|word| word.eq_ignore_ascii_case(back(1)));
    let follows_operand =
        back(1) == ")" || back(1).bytes().next().is_some_and(is_operand) && !wants_operand;
    let is_query = match after {
        ")" | "" => starts_query,
        word => is_one_of(word, &SET_OPERATORS) && (starts_query || before.is_empty()),
    };
    if is_query {
        Some(format!("select {text} from {OPAQUE}"))
    } else if before.is_empty() || starts_query || follows_operand || back(1) == ";" {
        Some(String::new())
    } else {
        back(1)
            .eq_ignore_ascii_case("in")
            .then(|| format!("({text})"))
    }
}

fn is_select_item(before: &[&str], after: &str) -> bool {
    let before = before
        .strip_suffix(&["."])
        .map_or(before, |rest| &rest[..rest.len().saturating_sub(1)]);
    let mut depth = 0;
    let clause = before.iter().rev().take(2000).find(|&&lexeme| {
        depth += i32::from(lexeme == ")") - i32::from(lexeme == "(");
        depth < 0 || (depth == 0 && is_one_of(lexeme, &["select", "from", "by"]))
    });
    clause.is_some_and(|clause| clause.eq_ignore_ascii_case("select"))
        && before
            .last()
            .is_some_and(|last| is_one_of(last, &["select", "distinct", ","]))
        && is_one_of(after, &[",", "from"])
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
