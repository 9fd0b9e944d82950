//! The ways in which an entry might go into a YAML text or come out of it, the most natural first.
//! These only look at the layout; the caller parses each result to find one that is right.

use std::ops::Range;

use serde_json::Value as Json;

use super::spot::Spot;
use crate::generate::flow_yaml;
use crate::support::yaml::{Node, Value};

/// Each costs a parse of the file.
pub(super) const MAX_TRIES: usize = 50;

/// New text for a span of the file. It takes the line ends that the file has there.
pub(super) type Edit = (Range<usize>, String);

/// To YAML a lone `\r` ends a line too.
const BREAKS: [char; 2] = ['\r', '\n'];

/// The deepest mapping or list that exists on the way to the entry.
struct Holder<'a> {
    node: &'a Node,
    /// Where its key starts, and just past the colon. `None` for the whole document.
    key: Option<Range<usize>>,
    /// The keys that are still to be created below it.
    missing: &'a [&'a str],
}

pub(crate) fn to_place(text: &str, root: &Node, spot: &Spot, snippet: &str) -> Vec<Vec<Edit>> {
    if let (Spot::Default { .. }, Some((key, _))) = (spot, spot.find(root)) {
        let start = value_start(text, after_colon(text, key.offset));
        return token_ends(text, start)
            .map(|end| vec![(start..end, snippet.to_owned())])
            .collect();
    }
    let (parents, holders) = (spot.parents(), spot.holders(root));
    let holder = Holder {
        node: holders.last().map_or(root, |entry| &entry.node),
        key: holders
            .last()
            .map(|entry| entry.key.offset..after_colon(text, entry.key.offset)),
        missing: &parents[holders.len()..],
    };
    let mut candidates = in_block(text, &holder, snippet);
    candidates.extend(in_flow(text, &holder, spot, snippet));
    candidates
}

fn in_block(text: &str, holder: &Holder, snippet: &str) -> Vec<Vec<Edit>> {
    let unit = indent_unit(text);
    let pieces = |at: usize, indent: usize| {
        let keys = holder.missing.iter().enumerate().map(|(depth, key)| {
            block(
                &format!("{}:", flow_yaml(&(*key).into())),
                indent + depth * unit,
                unit,
            )
        });
        keys.chain([block(snippet, indent + holder.missing.len() * unit, unit)])
            .map(|piece| (at..at, piece))
            .collect::<Vec<Edit>>()
    };
    let Some(key) = &holder.key else {
        let first_key = holder
            .node
            .entries()
            .map(|(_, entry)| entry.key.offset)
            .min();
        let indent = first_key.map_or(0, |offset| column(text, offset));
        let mut at_end = pieces(
            text.trim_end().len() + line_rest(text, text.trim_end().len()).len(),
            indent,
        );
        match first_key {
            Some(_) => at_end[0].1.insert(0, '\n'),
            None if text.trim_start_matches('\u{feff}').is_empty() => drop(at_end[0].1.remove(0)),
            None => {}
        }
        // Above some key's line, for a document that ends in a block of text or with `...`.
        let line_ends = holder
            .node
            .entries()
            .filter_map(|(_, entry)| end_of_line_above(text, entry.key.offset));
        return [at_end]
            .into_iter()
            .chain(
                line_ends
                    .collect::<Vec<_>>()
                    .into_iter()
                    .rev()
                    .map(|at| pieces(at, indent)),
            )
            .collect();
    };
    let (start, nested) = (value_start(text, key.end), column(text, key.start) + unit);
    let key_line_end = key.end + line_rest(text, key.end).len();
    let with_key =
        |end: usize, tail: &str| (key.start..end, format!("{}{tail}", &text[key.clone()]));
    let then = |first: Edit, rest: Vec<Edit>| [first].into_iter().chain(rest).collect::<Vec<_>>();
    let is_bare_gap = text[key.end..start].trim().is_empty();
    let empty = ["null", "Null", "NULL", "~", "{}", "[]"]
        .into_iter()
        .find(|token| start < key_line_end && text[start..].starts_with(token));
    match (&holder.node.value, empty) {
        (Value::Text(_), _) if is_bare_gap => {
            let end = block_end(text, key.start);
            [nested, nested - unit]
                .map(|indent| {
                    then(
                        with_key(start, &format!("\n{}- ", " ".repeat(indent))),
                        pieces(end, indent),
                    )
                })
                .into()
        }
        (_, Some(token)) if is_bare_gap => vec![then(
            with_key(start + token.len(), ""),
            pieces(key_line_end, nested),
        )],
        (Value::Null, _) => vec![pieces(key_line_end, nested)],
        (Value::Map(_), _) if is_bare_gap && text[start..].starts_with('*') => {
            let merge = format!("\n{}<<: ", " ".repeat(nested));
            vec![then(
                with_key(start, &merge),
                pieces(start + line_rest(text, start).len(), nested),
            )]
        }
        _ => {
            let mut candidates = Vec::from(
                [block_end(text, key.start), key_line_end]
                    .map(|at| pieces(at, column(text, start))),
            );
            // Where other places use this mapping through its anchor, it becomes a merge beside our entry.
            if holder.node.is_map() && text[key.end..].trim_start().starts_with('&') {
                let indent = if start < key_line_end {
                    nested
                } else {
                    (nested - unit).midpoint(column(text, start))
                };
                let merge = with_key(key.end, &format!("\n{}<<:", " ".repeat(indent)));
                candidates.push(then(merge, pieces(block_end(text, key.start), indent)));
            }
            candidates
        }
    }
}

fn in_flow(text: &str, holder: &Holder, spot: &Spot, snippet: &str) -> Vec<Vec<Edit>> {
    let own = match spot {
        Spot::Gate { folder, .. } => Json::from_iter([(folder.as_str(), spot.value_of(snippet))]),
        _ => Json::Array(vec![spot.value_of(snippet)]),
    };
    let whole = flow_yaml(
        &holder
            .missing
            .iter()
            .rev()
            .fold(own, |value, &key| Json::from_iter([(key, value)])),
    );
    let inner = &whole[1..whole.len() - 1];
    let start = value_start(text, holder.key.as_ref().map_or(0, |key| key.end));
    let insert = |at: usize, piece: String| vec![(at..at, piece)];
    match (&holder.node.value, text[start..].chars().next()) {
        (Value::Map(map), Some('{')) => {
            vec![insert(
                start + 1,
                format!("{inner}{}", if map.is_empty() { "" } else { ", " }),
            )]
        }
        // Hooks run in order, and ours goes last so that the others keep their numbers.
        (Value::List(items), Some('[')) => {
            let last = items
                .last()
                .map_or(start, |item| item.mark.offset.max(start));
            let closers = text[last..].match_indices(']').map(|(at, _)| last + at);
            closers
                .take(MAX_TRIES)
                .flat_map(|at| {
                    [
                        insert(at, format!(", {inner}")),
                        insert(at, format!(" {inner}")),
                    ]
                })
                .collect()
        }
        (Value::Null, _) => token_ends(text, start)
            .chain([start])
            .map(|end| vec![(start..end, whole.clone())])
            .collect(),
        (Value::Text(_), _) => token_ends(text, start)
            .map(|end| vec![(start..end, format!("[{}, {inner}]", &text[start..end]))])
            .collect(),
        _ => Vec::new(),
    }
}

/// The ways to cut out the key or list item that starts at `offset`.
pub(crate) fn to_cut(text: &str, offset: usize) -> Vec<Edit> {
    let end = block_end(text, first_on_line(text, offset));
    let mut start = end_of_line_above(text, offset).unwrap_or(offset);
    // Of the blank lines on both sides, one is enough.
    if text[..start].ends_with('\n') && text[end..].lines().nth(1).is_none_or(str::is_empty) {
        start = end_of_line_above(text, start).unwrap_or(start);
    }
    let comma = text[..offset].trim_end().strip_suffix(',').map(str::len);
    let ends = text[offset..]
        .match_indices([',', '}', ']'])
        .map(|(at, found)| (offset + at, found));
    let in_flow = ends.map(|(end, found)| {
        if found == "," {
            offset..end + 1
        } else {
            comma.unwrap_or(offset)..end
        }
    });
    std::iter::once(start..end)
        .chain(in_flow.take(MAX_TRIES))
        .map(|span| (span, String::new()))
        .collect()
}

/// `snippet`, which is indented by twos, as lines that each start with a line break.
pub(crate) fn block(snippet: &str, indent: usize, unit: usize) -> String {
    // The keys of a list item line up behind its dash, whatever the unit.
    let unit = if snippet.starts_with('-') { 2 } else { unit };
    let line = |line: &str| {
        let content = line.trim_start_matches(' ');
        format!(
            "\n{}{content}",
            " ".repeat(indent + (line.len() - content.len()) / 2 * unit)
        )
    };
    snippet.lines().map(line).collect()
}

/// How far the file indents a nested mapping.
pub(crate) fn indent_unit(text: &str) -> usize {
    let lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with(['#', '-']) && line.contains(':'));
    lines
        .map(|line| line.len() - line.trim_start_matches(' ').len())
        .filter(|&indent| indent > 1)
        .min()
        .unwrap_or(2)
}

fn after_colon(text: &str, key: usize) -> usize {
    text[key..]
        .find(':')
        .map_or(text.len(), |colon| key + colon + 1)
}

/// The first character of the value after `offset`, past comments, anchors and document starts.
fn value_start(text: &str, offset: usize) -> usize {
    let mut rest = &text[offset..];
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}']);
        rest = match rest.chars().next() {
            Some('#') => &rest[line_rest(rest, 0).len().max(1)..],
            Some('&' | '!') => rest.trim_start_matches(|c: char| !c.is_ascii_whitespace()),
            _ if offset == 0 && rest.starts_with("---") => &rest[3..],
            _ => return text.len() - rest.len(),
        };
    }
}

/// Where the scalar that starts at `start` may end.
fn token_ends(text: &str, start: usize) -> impl Iterator<Item = usize> {
    let rest = &text[start..];
    let ends: Vec<_> = match rest.chars().next() {
        Some(quote @ ('"' | '\'')) => rest
            .match_indices(quote)
            .skip(1)
            .take(MAX_TRIES)
            .map(|(at, _)| at + 1)
            .collect(),
        Some('>' | '|') => vec![block_end(text, first_on_line(text, start)).saturating_sub(start)],
        _ => vec![
            rest.find([' ', '\t', '\r', '\n', ',', '}', ']'])
                .unwrap_or(rest.len()),
        ],
    };
    ends.into_iter().map(move |end| start + end)
}

/// The end of the last line that belongs to the key or list item at `offset`.
fn block_end(text: &str, offset: usize) -> usize {
    let (own_indent, is_item) = (column(text, offset), text[offset..].starts_with('-'));
    let mut end = offset + line_rest(text, offset).len();
    let mut at = end;
    for line in text[end..].split_inclusive(BREAKS) {
        let content = line.trim_start_matches(' ').trim_end_matches(BREAKS);
        let indent = line.len() - line.trim_start_matches(' ').len();
        if !content.trim().is_empty() {
            if indent > own_indent
                || (indent == own_indent
                    && !is_item
                    && (content == "-" || content.starts_with("- ")))
            {
                end = at + indent + content.len();
            } else if !content.starts_with('#') {
                break;
            }
        }
        at += line.len();
    }
    end
}

/// From `offset` to the end of its line, without the line break.
fn line_rest(text: &str, offset: usize) -> &str {
    text[offset..].split(BREAKS).next().unwrap_or_default()
}

fn end_of_line_above(text: &str, offset: usize) -> Option<usize> {
    let last = text[..offset].rfind(BREAKS)?;
    Some(if text[..=last].ends_with("\r\n") {
        last - 1
    } else {
        last
    })
}

fn column(text: &str, offset: usize) -> usize {
    text[..offset]
        .rsplit(BREAKS)
        .next()
        .unwrap_or_default()
        .trim_start_matches('\u{feff}')
        .len()
}

/// The first character other than a space on the line of `offset`.
fn first_on_line(text: &str, offset: usize) -> usize {
    text.len()
        - text[offset - column(text, offset)..]
            .trim_start_matches(' ')
            .len()
}
