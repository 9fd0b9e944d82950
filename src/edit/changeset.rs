//! The files that a run creates, changes and deletes, each with its text before and after.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

use crate::project::files::{self, File, Snapshot};
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Label, Location, Result};

#[derive(Debug)]
pub(crate) struct Change {
    /// `None` where the file does not exist, before or after.
    pub before: Option<Arc<str>>,
    pub after: Option<String>,
    /// What is out of line as long as this change is not made.
    pub drift: Vec<Label>,
}

#[derive(Debug, Default)]
pub struct Changeset {
    /// By the path that is written, which is a link's target and not the link.
    pub(crate) changes: BTreeMap<Utf8PathBuf, Change>,
    /// Edits by hand that the changes would destroy. While there is one, nothing is written.
    pub hand_edits: Vec<Diagnostic>,
    /// The folders that were there, empty, before we wrote into them. They stay when they are empty again.
    pub(crate) kept_folders: BTreeSet<Utf8PathBuf>,
}

/// Whether a change may overwrite or delete what a user has edited by hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandEdits {
    Keep,
    Discard,
}

impl Changeset {
    /// Makes the file with a fixed name hold `text`, or deletes it.
    pub(crate) fn set_named(
        &mut self,
        snapshot: &Snapshot,
        path: &str,
        text: Option<String>,
        problem: &str,
    ) -> Result<()> {
        let drift = vec![Label {
            location: Location::file(path),
            text: problem.to_owned(),
        }];
        match (snapshot.file(path), text) {
            (Some(file), text) => self.change(file, text, drift),
            (None, Some(text)) => self.create(snapshot, path.as_ref(), text, drift),
            (None, None) => Ok(()),
        }
    }

    pub(super) fn change(
        &mut self,
        file: &File,
        after: Option<String>,
        drift: Vec<Label>,
    ) -> Result<()> {
        if after.as_deref() != Some(&file.text) {
            let path = file.writable.clone().ok_or_else(|| outside(&file.path))?;
            self.changes.insert(
                path,
                Change {
                    before: Some(file.text.clone()),
                    after,
                    drift,
                },
            );
        }
        Ok(())
    }

    pub(super) fn create(
        &mut self,
        snapshot: &Snapshot,
        path: &Utf8Path,
        text: String,
        drift: Vec<Label>,
    ) -> Result<()> {
        let real = files::inside(&snapshot.root, &snapshot.root.join(path))
            .ok_or_else(|| outside(path))?;
        let mut folders = real.ancestors().skip(1);
        if let Some(folder) = folders.find(|folder| snapshot.empty_folders.contains(*folder)) {
            self.kept_folders.insert(folder.to_owned());
        }
        self.changes.insert(
            real,
            Change {
                before: None,
                after: Some(text),
                drift,
            },
        );
        Ok(())
    }
}

fn outside(path: &Utf8Path) -> Diagnostic {
    Diagnostic::error(
        Code::OutsideProject,
        format!("{path} has to change, but a link takes it outside the project folder"),
    )
    .at(Location::file(path))
    .help("replace the link with a file or folder of the project's own")
}
