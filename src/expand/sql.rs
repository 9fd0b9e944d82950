//! Just enough reading of SQL to mend rendered text before it is parsed.

use std::ops::Range;

/// Replaces parts of a text, from its start to its end, so that no line moves.
pub(crate) struct Splicer<'a> {
    old: &'a str,
    new: String,
    copied: usize,
}

impl<'a> Splicer<'a> {
    pub(crate) fn new(old: &'a str) -> Self {
        Self {
            old,
            new: String::new(),
            copied: 0,
        }
    }

    pub(crate) fn replace(&mut self, span: Range<usize>, text: &str) {
        self.new.extend([&self.old[self.copied..span.start], text]);
        self.new.extend(
            self.old[span.clone()]
                .matches('\n')
                .skip(text.matches('\n').count()),
        );
        self.copied = span.end;
    }

    pub(crate) fn finish(self) -> String {
        self.new + &self.old[self.copied..]
    }
}

pub(crate) fn is_one_of(lexeme: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(lexeme))
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Whether a lexeme that starts with `first` is a name or a literal.
pub(crate) fn is_operand(first: u8) -> bool {
    is_word(first) || b"'\"`".contains(&first)
}

/// The words, quoted texts and single signs of `sql`, without its comments.
pub(crate) fn lexemes(sql: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (sql.as_bytes(), 0);
    let past = move |from: usize, end: &[u8]| {
        memchr::memmem::find(&bytes[from..], end)
            .map_or(bytes.len(), |found| from + found + end.len())
    };
    std::iter::from_fn(move || {
        loop {
            let start = at;
            let (end, is_lexeme) = match &bytes[start..] {
                [] => return None,
                [b'-', b'-', ..] => (past(start, b"\n"), false),
                [b'/', b'*', ..] => (past(start + 2, b"*/"), false),
                [quote @ (b'\'' | b'"' | b'`'), ..] => (past(start + 1, &[*quote]), true),
                rest @ [first, ..] if is_word(*first) => (
                    start + rest.iter().take_while(|b| is_word(**b)).count(),
                    true,
                ),
                [first, ..] => (start + 1, !first.is_ascii_whitespace()),
            };
            at = end;
            if is_lexeme {
                return Some(start..end);
            }
        }
    })
}

/// `lexeme` without the quotes of an identifier.
pub(crate) fn unquoted(lexeme: &str) -> &str {
    lexeme.trim_matches(['"', '`'])
}

/// Replaces each dotted name for which `replacement`, given its last two parts in lower case, has a text.
pub(crate) fn replace_qualified(
    sql: &str,
    replacement: impl Fn(&str, &str) -> Option<String>,
) -> String {
    let spans: Vec<_> = lexemes(sql).collect();
    let is_dot = |span: &Range<usize>| &sql[span.clone()] == ".";
    let mut splicer = Splicer::new(sql);
    for chain in spans.chunk_by(|a, b| a.end == b.start && (is_dot(a) || is_dot(b))) {
        let span = chain[0].start..chain[chain.len() - 1].end;
        if !sql[span.clone()].contains('.') {
            continue;
        }
        let name = sql[span.clone()].to_lowercase();
        let mut parts = name.rsplit('.').map(unquoted);
        if let Some(text) = parts
            .next()
            .zip(parts.next())
            .and_then(|(last, before)| replacement(before, last))
        {
            splicer.replace(span, &text);
        }
    }
    splicer.finish()
}

/// Whether two texts differ in their comments and spaces at most.
pub(crate) fn is_same(a: &str, b: &str) -> bool {
    lexemes(a)
        .map(|span| &a[span])
        .eq(lexemes(b).map(|span| &b[span]))
}

/// Whether `sql` is one `select` that stores nothing.
pub(crate) fn is_select(sql: &str) -> bool {
    let sql = sql.trim_end().trim_end_matches(';');
    let mut words = lexemes(sql).map(|span| &sql[span]);
    words
        .next()
        .is_some_and(|first| first.eq_ignore_ascii_case("select"))
        && !words.any(|word| is_one_of(word, &[";", "into"]))
}

/// Whether `sql` is one name, such as `raw."Orders"` or `my-project.raw.orders`.
pub(crate) fn is_name(sql: &str) -> bool {
    let words: Vec<_> = lexemes(sql).map(|span| &sql[span]).collect();
    let fits = |(at, word): (usize, &&str)| match at % 2 {
        0 => is_operand(word.as_bytes()[0]),
        _ => matches!(*word, "." | "-"),
    };
    words.len() % 2 == 1 && words.iter().enumerate().all(fits)
}
