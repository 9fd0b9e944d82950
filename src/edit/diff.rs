//! Turns a changeset into a unified diff.
//!
//! It has no `diff --git` lines. With them, `git apply` takes paths from the top of the repository
//! and silently skips them in a monorepo's subfolder; without, it takes them from where it runs.

use std::fmt::Write;

use camino::Utf8Path;
use rayon::prelude::*;
use similar::{Algorithm, ChangeTag, DiffOp, capture_diff_slices, group_diff_ops};

use super::changeset::{Change, Changeset};

const CONTEXT: usize = 3;

pub fn unified(changeset: &Changeset) -> String {
    changeset
        .changes
        .par_iter()
        .map(|(path, change)| of_file(path, change))
        .collect()
}

fn of_file(path: &Utf8Path, change: &Change) -> String {
    let (old, new) = (
        lines(change.before.as_deref().unwrap_or_default()),
        lines(change.after.as_deref().unwrap_or_default()),
    );
    let mut diff = format!(
        "--- {}\n+++ {}\n",
        name("a", path, change.before.is_some()),
        name("b", path, change.after.is_some())
    );
    for hunk in group_diff_ops(operations(&old, &new), CONTEXT) {
        let (first, last) = (hunk[0], hunk[hunk.len() - 1]);
        let span = |start: usize, end: usize| {
            format!("{},{}", start + usize::from(end > start), end - start)
        };
        let _ = writeln!(
            diff,
            "@@ -{} +{} @@",
            span(first.old_range().start, last.old_range().end),
            span(first.new_range().start, last.new_range().end)
        );
        for line in hunk
            .iter()
            .flat_map(|operation| operation.iter_changes(&old, &new))
        {
            let ending = if line.value().ends_with('\n') {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            };
            let _ = write!(diff, "{}{}{ending}", line.tag(), line.value());
        }
    }
    diff
}

/// The lines that differ, each with its sign and the line of `new` at which it stands.
pub(crate) fn changed_lines(old: &str, new: &str) -> Vec<(usize, String)> {
    let (old, new) = (lines(old), lines(new));
    let of_operation = |operation: DiffOp| {
        let changes = operation
            .iter_changes(&old, &new)
            .filter(|line| line.tag() != ChangeTag::Equal);
        changes
            .map(|line| {
                (
                    operation.new_range().start + 1,
                    format!("{} {}", line.tag(), line.value().trim_end()),
                )
            })
            .collect::<Vec<_>>()
    };
    operations(&old, &new)
        .into_iter()
        .flat_map(of_operation)
        .collect()
}

/// To git only `\n` ends a line.
fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn operations(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    capture_diff_slices(Algorithm::Myers, old, new)
}

fn name(side: &str, path: &Utf8Path, exists: bool) -> String {
    let name = format!("{side}/{path}");
    if !exists {
        "/dev/null".into()
    } else if name.contains(|c: char| c.is_ascii_control() || c == '"' || c == '\\') {
        let escape = |c: char| {
            if c.is_ascii_control() || c == '"' || c == '\\' {
                format!("\\{:03o}", c as u32)
            } else {
                c.into()
            }
        };
        format!("\"{}\"", name.chars().map(escape).collect::<String>())
    } else if name.contains(' ') {
        name + "\t"
    } else {
        name
    }
}
