//! Lays an outline out for a terminal.

use super::outline::{Outline, Table};
use crate::support::format::aligned;

pub(crate) fn render(outline: &Outline) -> String {
    let mut lines = vec![
        format!("{} ({})", outline.title, outline.subtitle),
        String::new(),
    ];
    let figures = outline
        .figures
        .iter()
        .map(|figure| vec![figure.label, &figure.value, &figure.detail]);
    lines.extend(aligned(&figures.collect::<Vec<_>>(), |column| column == 1));
    for table in &outline.tables {
        lines.extend([String::new(), table.title.to_owned()]);
        lines.extend(table_lines(table));
    }
    if !outline.notes.is_empty() {
        lines.push(String::new());
        lines.extend(outline.notes.iter().map(|note| format!("note: {note}")));
    }
    // A name or a warehouse's message must not steer the terminal.
    lines
        .iter()
        .map(|line| line.replace(char::is_control, " ") + "\n")
        .collect()
}

fn table_lines(table: &Table) -> Vec<String> {
    let mut rows = vec![table.headings.clone()];
    rows.extend(
        table
            .rows
            .iter()
            .map(|row| row.cells.iter().map(String::as_str).collect()),
    );
    let mut lines = aligned(&rows, |column| column >= table.word_columns);
    if table.more > 0 {
        lines.push(format!("  and {} more; see --top", table.more));
    }
    lines
}
