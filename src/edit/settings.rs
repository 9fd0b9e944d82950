//! Keeps our entries in `dbt_project.yml` and `selectors.yml` in line.

use serde_json::Value as Json;

use super::changeset::{Changeset, HandEdits};
use super::splice::{Document, Placement, Spot};
use super::state::{self, Record, digest};
use crate::generate::{SELECTORS_HEADER, flow_yaml};
use crate::layout::seal;
use crate::project::files::{PROJECT_FILE, SELECTORS_FILE, STATE_FILE, Snapshot};
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Result};

/// An entry that should be there, as lines of block YAML.
#[derive(Clone)]
pub(super) struct Wish {
    pub spot: Spot,
    pub snippet: String,
}

/// Gives the new `default` of one of the project's own selectors, if it needs one.
type NotDefault<'a> = &'a dyn Fn(&Json) -> Option<String>;

struct Editor<'a> {
    document: Document,
    records: &'a mut Vec<Record>,
    hand_edits: HandEdits,
    refused: &'a mut Vec<Diagnostic>,
}

impl Changeset {
    pub(super) fn set_settings(
        &mut self,
        snapshot: &Snapshot,
        wishes: Vec<Wish>,
        not_default: NotDefault,
        hand_edits: HandEdits,
    ) -> Result<()> {
        let state::State {
            entries: mut records,
            kept_folders,
            ..
        } = state::read(snapshot)?;
        self.kept_folders.extend(kept_folders);
        let header = seal::normalize(SELECTORS_HEADER);
        for (path, subject) in [
            (
                PROJECT_FILE,
                "the gate on the samples or the guard in `on-run-start`",
            ),
            (SELECTORS_FILE, "the default selector of the sample target"),
        ] {
            let before = snapshot.file(path).map_or(&*header, |file| &file.text);
            let document = Document::new(path, before.to_owned())?;
            let editor = Editor {
                document,
                records: &mut records,
                hand_edits,
                refused: &mut self.hand_edits,
            };
            let after = editor.run(
                wishes
                    .iter()
                    .filter(|wish| wish.spot.file() == path)
                    .cloned(),
                not_default,
            )?;
            let is_only_header =
                seal::normalize(&after).replace("---\n", "").trim() == header.trim();
            let after = (!is_only_header).then_some(after);
            self.set_named(
                snapshot,
                path,
                after,
                &format!("{subject} is missing or out of date"),
            )?;
        }
        self.set_state(snapshot, records)
    }
}

impl Editor<'_> {
    /// The file's text with these entries of ours and no others.
    fn run(
        mut self,
        wishes: impl Iterator<Item = Wish>,
        not_default: NotDefault,
    ) -> Result<String> {
        self.follow_renames();
        let mut wishes: Vec<_> = wishes.collect();
        if wishes.iter().any(|wish| wish.spot == Spot::Selector) {
            for spot in self.document.own_defaults() {
                let untouched = self.record(&spot).filter(|_| !self.is_edited(&spot));
                let own = untouched
                    .and_then(|record| record.placement.was.clone())
                    .or(self.document.get(&spot));
                wishes.extend(
                    own.and_then(|own| not_default(&own))
                        .map(|snippet| Wish { spot, snippet }),
                );
            }
        }
        wishes.iter().for_each(|wish| self.follow_folder(wish));
        self.withdraw_all_but(&wishes)?;
        wishes.iter().try_for_each(|wish| self.fulfil(wish))?;
        Ok(self.document.text)
    }

    /// The user may have renamed the project or the selector that holds an entry.
    fn follow_renames(&mut self) {
        for spot in self
            .document
            .ours()
            .into_iter()
            .chain(self.document.own_defaults())
        {
            let value = self.document.get(&spot).map(|value| digest(&value));
            let was_there = |record: &&mut Record| {
                let is_same = match (&record.spot, &spot) {
                    (Spot::Gate { folder: old, .. }, Spot::Gate { folder: new, .. }) => old == new,
                    (Spot::Default { .. }, Spot::Default { .. }) => {
                        value.as_ref() == Some(&record.value)
                    }
                    _ => false,
                };
                is_same && self.document.get(&record.spot).is_none()
            };
            if self.record(&spot).is_none()
                && let Some(record) = self.records.iter_mut().find(was_there)
            {
                record.spot = spot;
            }
        }
    }

    /// When the samples move to another folder, their gate stays where it stands.
    fn follow_folder(&mut self, Wish { spot, snippet }: &Wish) {
        let is_old =
            |record: &Record| record.spot != *spot && record.spot.parents() == spot.parents();
        if let (Spot::Gate { .. }, Some(index)) = (spot, self.records.iter().position(is_old))
            && let Record {
                spot: old,
                placement,
                ..
            } = &self.records[index]
            && self.may_replace(old)
            && self.document.get(spot).is_none()
            && let Some(placement) = self.document.replace((old, placement), spot, snippet)
        {
            self.records[index] = Record {
                spot: spot.clone(),
                value: digest(&spot.value_of(snippet)),
                placement,
            };
        }
    }

    /// Takes out the entries that are no longer wanted, whether or not there is a record of them.
    fn withdraw_all_but(&mut self, wishes: &[Wish]) -> Result<()> {
        let recorded = self
            .records
            .iter()
            .map(|record| record.spot.clone())
            .filter(|spot| spot.file() == self.document.path);
        let mut spots: Vec<_> = recorded
            .chain(self.document.ours())
            .filter(|spot| wishes.iter().all(|wish| wish.spot != *spot))
            .collect();
        // The reverse of the order in which they went in.
        spots.sort_by(|a, b| b.cmp(a));
        spots.dedup();
        spots
            .iter()
            .try_for_each(|spot| self.withdraw(spot).map(drop))
    }

    fn fulfil(&mut self, Wish { spot, snippet }: &Wish) -> Result<()> {
        let wanted = spot.value_of(snippet);
        let placement = self.placement(spot);
        let in_place = match self.document.get(spot) {
            _ if self.document.hides_own_key(spot, &placement) => None,
            // Also where the user wrote it, or a merge brought in a newer entry than the record knows.
            Some(value) if value == wanted => Some(placement),
            Some(_) if self.may_replace(spot) => {
                self.document.replace((spot, &placement), spot, snippet)
            }
            _ => None,
        };
        let placement = match in_place {
            Some(placement) => placement,
            None if self.withdraw(spot)? => self
                .document
                .place(spot, snippet)
                .ok_or_else(|| self.cannot_place(spot, snippet))?,
            None => return Ok(()),
        };
        self.records.retain(|record| record.spot != *spot);
        self.records.push(Record {
            spot: spot.clone(),
            value: digest(&wanted),
            placement,
        });
        Ok(())
    }

    /// False if the entry stays, because it was edited by hand.
    fn withdraw(&mut self, spot: &Spot) -> Result<bool> {
        let is_edited = self.is_edited(spot);
        // A `default` that the user has set anew is simply theirs again.
        let is_theirs = is_edited && matches!(spot, Spot::Default { .. });
        if is_edited && !is_theirs && self.hand_edits == HandEdits::Keep {
            self.refused.push(self.hand_edit(spot));
            return Ok(false);
        }
        let was_ours = !is_theirs && (is_edited || self.record(spot).is_some());
        if was_ours && !self.document.undo(spot, &self.placement(spot)) {
            let path = self.document.path;
            let problem = format!(
                "{spot} cannot be taken out of {path} without changing something else in it"
            );
            return Err(Diagnostic::error(Code::CannotEdit, problem)
                .at(self.document.locate(spot))
                .help("take it out yourself, then run again"));
        }
        self.records.retain(|record| record.spot != *spot);
        Ok(true)
    }

    fn record(&self, spot: &Spot) -> Option<&Record> {
        self.records.iter().find(|record| record.spot == *spot)
    }

    fn placement(&self, spot: &Spot) -> Placement {
        self.record(spot).map_or_else(
            || Placement::unknown(spot),
            |record| record.placement.clone(),
        )
    }

    /// With no record, nothing shows that an entry is as we wrote it.
    fn is_edited(&self, spot: &Spot) -> bool {
        let written = self.record(spot).map(|record| &record.value);
        self.document
            .get(spot)
            .is_some_and(|value| written != Some(&digest(&value)))
    }

    /// A `default` is not replaced but put back first, so that the user's own value is recorded anew.
    fn may_replace(&self, spot: &Spot) -> bool {
        !matches!(spot, Spot::Default { .. })
            && (self.hand_edits == HandEdits::Discard || !self.is_edited(spot))
    }

    fn hand_edit(&self, spot: &Spot) -> Diagnostic {
        let (problem, way) = match (self.record(spot), spot) {
            (None, _) => (
                "may have been edited by hand",
                format!("restore {STATE_FILE}, which would tell"),
            ),
            (_, Spot::Gate { .. }) => (
                "was edited by hand",
                "put config for all samples under `sample_config` in thimble.yml".into(),
            ),
            _ => (
                "was edited by hand",
                "put your part in a list item of its own".into(),
            ),
        };
        Diagnostic::error(
            Code::HandEdit,
            format!(
                "{spot} in {} {problem}, and that would be lost",
                self.document.path
            ),
        )
        .at(self.document.locate(spot))
        .note(format!(
            "it is now: {}",
            flow_yaml(&self.document.get(spot).unwrap_or_default())
        ))
        .help(format!("{way}; pass --force to discard the edit"))
    }

    fn cannot_place(&self, spot: &Spot, snippet: &str) -> Diagnostic {
        let path = self.document.path;
        Diagnostic::error(
            Code::CannotEdit,
            format!("{spot} cannot be added to {path} without changing something else in it"),
        )
        .at(self.document.locate(spot))
        .help(format!(
            "write this part without anchors and aliases, or add the entry yourself:\n{}",
            snippet.trim_end()
        ))
    }
}
