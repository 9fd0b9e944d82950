//! Reads a file in which git has left a merge conflict.

/// Whether git has left the two sides of a merge in `text`.
pub(crate) fn has_conflict(text: &str) -> bool {
    ["<<<<<<< ", ">>>>>>> "]
        .iter()
        .all(|marker| text.lines().any(|line| line.starts_with(marker)))
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Ours,
    Base,
    Theirs,
}

/// `text` as one side of its conflicts has it. Other lines are left blank, so that line numbers hold.
pub(crate) fn side(text: &str, wanted: Side) -> String {
    let mut current = None;
    let lines = text.split_inclusive('\n').map(|line| {
        current = match line.get(..7) {
            Some("<<<<<<<") => Some(Side::Ours),
            Some("|||||||") => Some(Side::Base),
            Some("=======") => Some(Side::Theirs),
            Some(">>>>>>>") => None,
            _ if current.is_none_or(|side| side == wanted) => return line,
            _ => current,
        };
        "\n"
    });
    lines.collect()
}
