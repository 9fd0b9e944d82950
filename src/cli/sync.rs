//! `sync`, `diff` and `remove`.

use std::fmt::Write;

use super::args::Writing;
use super::output::{self, GREEN, RED};
use super::{Status, Workspace};
use crate::edit::Changeset;
use crate::edit::apply::Writer;
use crate::edit::diff;
use crate::support::diagnostic::{Diagnostic, Result, count};

/// Longer lists end with a count.
const LISTED: usize = 12;

pub(crate) fn run(workspace: &Workspace, writing: Writing) -> Result<Status> {
    let writer = open(workspace, writing)?;
    let analysis = workspace.analyse_initialised()?;
    let changeset = Changeset::sync(analysis, writing.hand_edits())?;
    let status = carry_out(
        workspace,
        writer.as_ref(),
        &changeset,
        &analysis.plan.findings,
    )?;
    if status == Status::Clean && writer.is_some() {
        output::data(
            &(summary(&changeset) + &aftermath(&changeset, Some(&analysis.config.build_command()))),
        )?;
    }
    Ok(status)
}

pub(crate) fn remove(workspace: &Workspace, writing: Writing) -> Result<Status> {
    let writer = open(workspace, writing)?;
    let changeset = Changeset::remove(&workspace.snapshot()?, writing.hand_edits())?;
    let status = carry_out(workspace, writer.as_ref(), &changeset, &[])?;
    if status == Status::Clean && writer.is_some() {
        output::data(&(summary(&changeset) + &aftermath(&changeset, None)))?;
    }
    Ok(status)
}

/// `None` for a dry run.
pub(crate) fn open(workspace: &Workspace, writing: Writing) -> Result<Option<Writer>> {
    (!writing.dry_run)
        .then(|| Writer::open(&workspace.root))
        .transpose()
}

/// Writes the changes, or prints them if there is no writer, unless a finding stands in the way.
pub(crate) fn carry_out(
    workspace: &Workspace,
    writer: Option<&Writer>,
    changeset: &Changeset,
    findings: &[Diagnostic],
) -> Result<Status> {
    let findings = [findings, &changeset.hand_edits].concat();
    output::message(&output::diagnostics(Some(&workspace.root), &findings));
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    if errors > 0 {
        output::message(&format!(
            "Nothing was written: {} to mend first.\n",
            count(errors, "finding")
        ));
        return Ok(Status::Findings);
    }
    match writer {
        Some(writer) => writer.apply(changeset)?,
        None => output::diff(&diff::unified(changeset))?,
    }
    Ok(Status::Clean)
}

/// `3 files created, 2 changed`
pub(crate) fn tally(changeset: &Changeset) -> String {
    let kinds = [
        ("created", false, true),
        ("changed", true, true),
        ("deleted", true, false),
    ]
    .map(|(verb, before, after)| {
        (
            verb,
            changeset
                .changes
                .values()
                .filter(|change| {
                    (change.before.is_some(), change.after.is_some()) == (before, after)
                })
                .count(),
        )
    });
    let parts = kinds.into_iter().filter(|&(_, n)| n > 0).enumerate();
    let parts: Vec<_> = parts
        .map(|(index, (verb, n))| {
            format!(
                "{} {verb}",
                if index == 0 {
                    count(n, "file")
                } else {
                    n.to_string()
                }
            )
        })
        .collect();
    if parts.is_empty() {
        "Nothing to change".into()
    } else {
        parts.join(", ")
    }
}

fn summary(changeset: &Changeset) -> String {
    let lines =
        changeset
            .changes
            .iter()
            .map(|(path, change)| match (&change.before, &change.after) {
                (None, _) => format!("{GREEN}+{GREEN:#} {path}"),
                (_, None) => format!("{RED}-{RED:#} {path}"),
                _ => format!("~ {path}"),
            });
    format!("{}.\n{}", tally(changeset), listed(lines))
}

/// `build` is the command that builds the samples, if there are any left.
fn aftermath(changeset: &Changeset, build: Option<&str>) -> String {
    let aftermath = changeset.aftermath();
    let mut text = String::new();
    if let Some(build) = build.filter(|_| aftermath.rebuild_all || !aftermath.rebuild.is_empty()) {
        let selection: String = aftermath
            .rebuild
            .iter()
            .map(|name| format!(" {name}+"))
            .collect();
        let _ = match aftermath.rebuild_all || aftermath.rebuild.len() > LISTED {
            true => write!(text, "\nRebuild the samples:\n  {build}\n"),
            false => write!(
                text,
                "\nRebuild the changed samples and those that follow them:\n  {build} --select{selection}\n"
            ),
        };
    }
    if !aftermath.unused.is_empty() {
        let tables: String = aftermath
            .unused
            .iter()
            .map(|table| format!("  {table}\n"))
            .collect();
        let _ = write!(
            text,
            "\nThese warehouse tables are now unused, and can be dropped once this is merged:\n{tables}"
        );
    }
    text
}

/// Indented lines, cut short with a count.
pub(crate) fn listed(lines: impl Iterator<Item = String>) -> String {
    let lines: Vec<_> = lines.collect();
    let shown = if lines.len() > LISTED {
        LISTED - 2
    } else {
        LISTED
    };
    let more = (lines.len() > shown).then(|| format!("and {} more", lines.len() - shown));
    lines
        .into_iter()
        .take(shown)
        .chain(more)
        .map(|line| format!("  {line}\n"))
        .collect()
}
