//! Edits of a text that keep every other byte.

use std::ops::Range;

/// `text` with each span replaced. The spans refer to the untouched text, and must not overlap.
pub fn edited<'a>(text: &str, edits: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> String {
    let mut edits: Vec<_> = edits.into_iter().collect();
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (span, replacement) in edits {
        result.push_str(&text[copied..span.start]);
        result.push_str(replacement);
        copied = span.end;
    }
    result + &text[copied..]
}

/// The line end that `text` uses at `offset`, or at its start if that is the last line.
pub fn line_end(text: &str, offset: usize) -> &'static str {
    let end = text[offset..]
        .find('\n')
        .map(|end| offset + end)
        .or_else(|| text.find('\n'));
    if end.is_some_and(|end| text[..end].ends_with('\r')) {
        "\r\n"
    } else {
        "\n"
    }
}
