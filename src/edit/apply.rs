//! The only writer of project files. A changeset applies whole or not at all.
//!
//! A journal names the files first. Each new text is then staged beside its target, the journal is
//! marked ready, and the staged files are renamed into place. After a kill, the next run discards
//! what was staged or, if the journal was ready, finishes the renames.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind, Write};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::changeset::{Change, Changeset};
use crate::layout::seal;
use crate::project::files::{self, PROJECT_FILE};
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Location, Result};

const STAGING: &str = ".thimble-staging.json";
const READY: &str = ".thimble-ready.json";
/// A rename waits for the disk and not for a core, so more threads than cores pay.
const DISK_THREADS: usize = 16;
const STEPS_PER_THREAD: usize = 32;

#[derive(Deserialize, Serialize)]
struct Step {
    path: Utf8PathBuf,
    /// A digest of what the file held, or `None` if there was none.
    before: Option<String>,
    deletes: bool,
    /// A folder above the file that stays even if it ends up empty.
    #[serde(default)]
    keeps: Option<Utf8PathBuf>,
}

/// The right to write one project, held from before it is read.
pub struct Writer {
    root: Utf8PathBuf,
    _lock: Option<fs::File>,
}

impl Writer {
    /// Waits for any other run, then settles what an interrupted one left behind.
    pub fn open(root: &Utf8Path) -> Result<Self> {
        let root = root
            .canonicalize_utf8()
            .map_err(|error| Diagnostic::io("open", root, error))?;
        // Not every system can lock a folder. There the check for changed files still holds.
        let lock = fs::File::open(&root)
            .ok()
            .filter(|folder| folder.lock().is_ok());
        let writer = Self { root, _lock: lock };
        if let Some(steps) = writer.journal(READY)? {
            for step in steps.iter().filter(|step| {
                writer.is_unchanged(step) && (step.deletes || writer.staged(step).exists())
            }) {
                writer
                    .commit(step)
                    .map_err(|error| Diagnostic::io("write", &step.path, error))?;
            }
            writer.clean_up(&steps);
        }
        writer
            .journal(STAGING)?
            .inspect(|steps| writer.clean_up(steps));
        Ok(writer)
    }

    pub fn apply(&self, changeset: &Changeset) -> Result<()> {
        let mut changes: Vec<_> = changeset
            .changes
            .iter()
            .map(|(path, change)| (Step::new(path, change, changeset), change))
            .collect();
        changes.sort_by_key(|(step, _)| step.phase());
        let (steps, changes): (Vec<_>, Vec<_>) = changes.into_iter().unzip();
        if steps.is_empty() {
            return Ok(());
        }
        let failure = match self.stage_all(&steps, &changes) {
            Ok(()) => self.commit_all(&steps, &changes)?,
            Err(error) => Some(error),
        };
        self.clean_up(&steps);
        failure.map_or(Ok(()), |error| Err(error.note("nothing was changed")))
    }

    fn stage_all(&self, steps: &[Step], changes: &[&Change]) -> Result<()> {
        let journal = self.root.join(STAGING);
        let written = fs::File::create_new(&journal)
            .and_then(|mut file| file.write_all(&serde_json::to_vec(steps)?));
        written.map_err(|error| Diagnostic::io("write", STAGING, error))?;
        let staged: Vec<_> = steps
            .par_iter()
            .zip(changes)
            .map(|(step, change)| {
                if !self.is_unchanged(step) {
                    return Err(Diagnostic::error(
                        Code::ChangedMeanwhile,
                        format!("{} is not as it was when the project was read", step.path),
                    )
                    .at(Location::file(&step.path))
                    .help("run the command again"));
                }
                change
                    .after
                    .as_ref()
                    .map_or(Ok(()), |text| self.stage(step, text))
                    .map_err(|error| Diagnostic::io("write", &step.path, error))
            })
            .collect();
        staged.into_iter().collect::<Result<()>>()?;
        fs::rename(journal, self.root.join(READY))
            .map_err(|error| Diagnostic::io("write", READY, error))
    }

    fn stage(&self, step: &Step, text: &str) -> io::Result<()> {
        let (target, staged) = (self.root.join(&step.path), self.staged(step));
        if step.before.is_none() {
            fs::create_dir_all(parent(&target))?;
        }
        let mut file = fs::File::create_new(&staged)?;
        if let Ok(original) = fs::metadata(&target) {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may, and only root would otherwise take the file from its owner.
                let _ = fchown(&file, Some(original.uid()), Some(original.gid()));
            }
            file.set_permissions(original.permissions())?;
        }
        file.write_all(text.as_bytes())
    }

    /// Gives the failure, if any, after which all was put back. Where even that fails the journal stays.
    fn commit_all(&self, steps: &[Step], changes: &[&Change]) -> Result<Option<Diagnostic>> {
        let outcomes = self.commit_in_phases(steps);
        let failure = steps.iter().zip(&outcomes).find_map(|(step, outcome)| {
            Some(Diagnostic::io("write", &step.path, outcome.as_ref().err()?))
        });
        let done = steps
            .iter()
            .zip(changes)
            .zip(&outcomes)
            .filter(|(_, outcome)| failure.is_some() && outcome.is_ok());
        for ((step, change), _) in done.rev() {
            let restored = match &change.before {
                Some(text) => self
                    .stage(step, text)
                    .and_then(|()| fs::rename(self.staged(step), self.root.join(&step.path))),
                None => fs::remove_file(self.root.join(&step.path)),
            };
            restored.map_err(|error| {
                Diagnostic::io("restore", &step.path, error)
                    .help("mend the cause, then run the command again to finish")
            })?;
        }
        Ok(failure)
    }

    /// The outcome of each step, up to the end of the first phase in which one fails.
    fn commit_in_phases(&self, steps: &[Step]) -> Vec<io::Result<()>> {
        let commit = || {
            let mut outcomes = Vec::new();
            for phase in steps.chunk_by(|a, b| a.phase() == b.phase()) {
                if outcomes.iter().all(io::Result::is_ok) {
                    outcomes.par_extend(phase.par_iter().map(|step| self.commit(step)));
                }
            }
            outcomes
        };
        let threads = steps.len().div_ceil(STEPS_PER_THREAD).min(DISK_THREADS);
        match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
            Ok(pool) => pool.install(commit),
            Err(_) => commit(),
        }
    }

    fn commit(&self, step: &Step) -> io::Result<()> {
        let target = self.root.join(&step.path);
        if step.deletes {
            fs::remove_file(target)
        } else {
            fs::rename(self.staged(step), target)
        }
    }

    /// Removes what is left staged and the folders that are now empty, and last of all the journal.
    fn clean_up(&self, steps: &[Step]) {
        steps
            .par_iter()
            .filter(|step| !step.deletes)
            .for_each(|step| drop(fs::remove_file(self.staged(step))));
        let touched = steps
            .iter()
            .filter(|step| step.deletes || step.before.is_none());
        let folders: BTreeSet<_> = touched
            .flat_map(|step| {
                step.path
                    .ancestors()
                    .skip(1)
                    .take_while(|folder| Some(*folder) != step.keeps.as_deref())
            })
            .collect();
        for folder in folders.into_iter().rev().filter(|folder| *folder != "") {
            let _ = fs::remove_dir(self.root.join(folder));
        }
        for journal in [STAGING, READY] {
            let _ = fs::remove_file(self.root.join(journal));
        }
    }

    /// A journal that was cut short names nothing that was staged.
    fn journal(&self, path: &str) -> Result<Option<Vec<Step>>> {
        let bytes = match fs::read(self.root.join(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|error| Diagnostic::io("read", path, error))?,
        };
        let mut steps: Vec<Step> = serde_json::from_slice(&bytes).unwrap_or_default();
        steps.retain(|step| files::inside(&self.root, &self.root.join(&step.path)).is_some());
        Ok(Some(steps))
    }

    /// dbt passes over names that start with a dot.
    fn staged(&self, step: &Step) -> Utf8PathBuf {
        self.root.join(
            step.path
                .with_file_name(format!(".thimble-{}", seal::digest(step.path.as_str(), 16))),
        )
    }

    fn is_unchanged(&self, step: &Step) -> bool {
        match fs::read_to_string(self.root.join(&step.path)) {
            Ok(text) => step.before == Some(Step::digest(&text)),
            Err(error) => {
                step.before.is_none()
                    && matches!(
                        error.kind(),
                        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory
                    )
            }
        }
    }
}

/// Fails while a run that was killed has yet to be finished, for the commands that only read.
pub(crate) fn require_settled(root: &Utf8Path) -> Result<()> {
    if root.join(READY).exists() {
        return Err(Diagnostic::error(
            Code::Interrupted,
            "an earlier run was stopped while it was writing",
        )
        .at(Location::file(READY))
        .help("run `dbt-thimble sync`, or `remove` if that was the one, to finish it"));
    }
    Ok(())
}

impl Step {
    fn new(path: &Utf8Path, change: &Change, changeset: &Changeset) -> Self {
        Self {
            keeps: path
                .ancestors()
                .find(|folder| changeset.kept_folders.contains(*folder))
                .map(ToOwned::to_owned),
            path: path.to_owned(),
            before: change.before.as_deref().map(Self::digest),
            deletes: change.after.is_none(),
        }
    }

    /// Should dbt run in between, what is called exists before its callers, and outlives them.
    fn phase(&self) -> impl Ord + use<> {
        let calls_nothing = self.path.ends_with(crate::layout::MACRO_FILE);
        (
            self.deletes,
            self.deletes == calls_nothing,
            self.path != PROJECT_FILE,
            self.before.is_some(),
        )
    }

    fn digest(text: &str) -> String {
        seal::digest(text, 32)
    }
}

fn parent(path: &Utf8Path) -> &Utf8Path {
    path.parent().unwrap_or(path)
}
