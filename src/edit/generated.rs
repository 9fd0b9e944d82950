//! Creates, updates and deletes the files that are ours as a whole, sparing those edited by hand.

use std::collections::BTreeMap;

use super::changeset::{Changeset, HandEdits};
use super::diff;
use crate::generate::GeneratedFile;
use crate::layout::Layout;
use crate::layout::seal;
use crate::project::files::{File, Snapshot};
use crate::support::code::Code;
use crate::support::conflict::has_conflict;
use crate::support::diagnostic::{Diagnostic, Label, Location, Result};
use crate::support::text::line_end;
use crate::support::yaml;

const SHOWN_LINES: usize = 30;

impl Changeset {
    pub(super) fn set_generated(
        &mut self,
        snapshot: &Snapshot,
        layout: &Layout,
        wanted: Vec<GeneratedFile>,
        hand_edits: HandEdits,
    ) -> Result<()> {
        let mut stale: BTreeMap<_, _> = layout.generated.iter().collect();
        let theirs: BTreeMap<_, _> = snapshot
            .project()
            .resources
            .iter()
            .map(|resource| (resource.file.path.as_str(), &resource.file))
            .collect();
        for GeneratedFile {
            path,
            text,
            subject,
        } in wanted
        {
            let drift = |problem: &str| {
                vec![Label {
                    location: Location::file(&path),
                    text: format!("{subject} {problem}"),
                }]
            };
            let (existing, Some(text)) = (stale.remove(&path), text) else {
                continue;
            };
            match existing {
                Some(file) if is_current(file, &text) => {}
                // Somebody who resolves a merge by hand can arrive at the right text, but not at its seal.
                Some(file)
                    if hand_edits == HandEdits::Keep
                        && is_edited(file)
                        && !seal::same_content(&seal::normalize(&file.text), &text) =>
                {
                    self.hand_edits.push(hand_edit(file, Some(&text)))
                }
                Some(file) => self.change(
                    file,
                    Some(text.replace('\n', line_end(&file.text, 0))),
                    drift("is out of date"),
                )?,
                None if theirs.contains_key(path.as_str()) => {
                    return Err(Diagnostic::error(
                        Code::NameClash,
                        format!("{path} is the project's own, and dbt-thimble needs that name"),
                    )
                    .at(Location::file(&path))
                    .help("rename your file"));
                }
                None if snapshot.project().ignores(&path) => {
                    return Err(Diagnostic::error(
                        Code::NameClash,
                        format!(".dbtignore would hide {path} from dbt"),
                    )
                    .at(Location::file(".dbtignore"))
                    .help(format!("narrow the pattern, or add the line `!{path}`")));
                }
                None => self.create(snapshot, &path, text, drift("is missing"))?,
            }
        }
        for file in stale.into_values() {
            if hand_edits == HandEdits::Keep && is_edited(file) {
                self.hand_edits.push(hand_edit(file, None));
            } else {
                self.change(
                    file,
                    None,
                    vec![Label {
                        location: Location::file(&file.path),
                        text: "this generated file is no longer needed".into(),
                    }],
                )?;
            }
        }
        Ok(())
    }
}

/// A YAML file that a formatter has laid out otherwise is as good as ours.
fn is_current(file: &File, wanted: &str) -> bool {
    let values = |text: &str| yaml::parse(&file.path, text).ok();
    seal::normalize(&file.text) == wanted
        || (file.path.extension() == Some("yml")
            && seal::is_intact(&file.path, &file.text)
            && values(&file.text) == values(wanted))
}

/// A merge conflict between two seals is nobody's edit: both sides were generated, and so is what resolves it.
fn is_edited(file: &File) -> bool {
    let is_merge = has_conflict(&file.text) && seal::has_several(&file.text);
    !is_merge && !seal::is_intact(&file.path, &file.text)
}

/// `wanted` is what we would write there, if anything.
fn hand_edit(file: &File, wanted: Option<&str>) -> Diagnostic {
    let is_sample = file.path.extension() == Some("sql")
        && file
            .path
            .file_name()
            .is_some_and(|name| name.starts_with("sample_"));
    let current = seal::normalize(&file.text);
    let lines = diff::changed_lines(wanted.unwrap_or_default(), &current);
    let lines: Vec<_> = lines
        .into_iter()
        .filter(|(_, line)| !seal::is_sealed(line))
        .collect();
    let mut shown: Vec<_> = lines
        .iter()
        .take(SHOWN_LINES)
        .map(|(_, line)| line.as_str())
        .collect();
    shown.extend((lines.len() > SHOWN_LINES).then_some("..."));
    let (fate, heading, ways) = match (wanted, is_sample) {
        (Some(_), true) => (
            "overwritten",
            "your version against the generated one",
            "set `hand_written: true` for its table in thimble.yml to keep it",
        ),
        (Some(_), false) => (
            "overwritten",
            "your version against the generated one",
            "make the change in thimble.yml, or in a file of your own",
        ),
        (None, _) => (
            "deleted",
            "it holds",
            "move it out of this folder to keep it",
        ),
    };
    Diagnostic::error(
        Code::HandEdit,
        format!("{} was edited by hand, and would be {fate}", file.path),
    )
    .at(Location {
        file: file.path.clone(),
        line: lines
            .first()
            .filter(|_| wanted.is_some())
            .map(|(line, _)| *line),
    })
    .note(format!("{heading}:\n{}", shown.join("\n")))
    .help(format!("{ways}; or pass --force to discard the edit"))
}
