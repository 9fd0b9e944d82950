//! Keeps a very large query within the memory that parsing it may take, which is some hundred
//! bytes for each word.

use std::ops::Range;

use super::OPAQUE;
use super::interpreter::{Outcome, fail};
use super::sql::{Splicer, is_one_of, lexemes};

/// A query of fewer bytes is left as it is.
const LARGE: usize = 1 << 20;
/// How many literals or rows of literals are kept of one list.
const KEPT_ITEMS: usize = 1000;
const MAX_LEXEMES: usize = 1_000_000;

/// `sql` without the middle of its long lists of literals: `in (1, 2, thimble_opaque, 9999999)`.
pub(super) fn bounded(sql: String) -> Outcome<String> {
    if sql.len() < LARGE {
        return Ok(sql);
    }
    let mut cuts = long_lists(&sql);
    cuts.sort_by_key(|cut| cut.start);
    let (mut splicer, mut end) = (Splicer::new(&sql), 0);
    for cut in cuts {
        // A long list may lie within the cut of another.
        if cut.start >= end {
            end = cut.end;
            let has_rows = sql[cut.clone()].trim_end().ends_with(')');
            let mark = if has_rows {
                String::new()
            } else {
                format!(", {OPAQUE}")
            };
            splicer.replace(cut, &mark);
        }
    }
    let sql = splicer.finish();
    if lexemes(&sql).nth(MAX_LEXEMES).is_some() {
        return fail("its SQL has more than a million words and signs");
    }
    Ok(sql)
}

/// What stands between two brackets, as far as it has been read.
#[derive(Default)]
struct List {
    /// How many items in a row have held literals alone.
    literals: usize,
    has_name: bool,
    item_has_name: bool,
    /// From one comma to a later one.
    cut: Option<Range<usize>>,
}

fn long_lists(sql: &str) -> Vec<Range<usize>> {
    let (mut cuts, mut outer, mut list) = (Vec::new(), Vec::new(), List::default());
    for span in lexemes(sql) {
        match &sql[span.clone()] {
            "(" | "[" => outer.push(std::mem::take(&mut list)),
            ")" | "]" => {
                let inner = std::mem::replace(&mut list, outer.pop().unwrap_or_default());
                cuts.extend(inner.cut);
                list.has_name |= inner.has_name;
                list.item_has_name |= inner.has_name;
            }
            "," if list.item_has_name => {
                cuts.extend(list.cut.take());
                (list.literals, list.item_has_name) = (0, false);
            }
            "," => {
                list.literals += 1;
                if list.literals > KEPT_ITEMS {
                    list.cut.get_or_insert(span.clone()).end = span.start;
                }
            }
            lexeme if is_literal(lexeme) => {}
            _ => (list.has_name, list.item_has_name) = (true, true),
        }
    }
    cuts.extend(list.cut);
    cuts.retain(|cut| !cut.is_empty());
    cuts
}

fn is_literal(lexeme: &str) -> bool {
    lexeme.starts_with(|c: char| c.is_ascii_digit() || "'.-+".contains(c))
        || is_one_of(lexeme, &["null", "true", "false", "date", "timestamp"])
}
