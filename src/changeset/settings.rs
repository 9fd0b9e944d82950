//! Keeps our entries in `dbt_project.yml` and `selectors.yml` in line, and the record by which
//! they are taken out again to the byte.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::splice::{Document, Splice, Spot};
use super::{Changeset, HandEdits, has_conflict, line_end};
use crate::diagnostic::{Diagnostic, Label, Location, Result};
use crate::files::{PROJECT_FILE, SELECTORS_FILE, STATE_FILE, Snapshot};
use crate::render::SELECTORS_HEADER;
use crate::seal;

const FORMAT: u32 = 1;

/// An entry that should be there, as lines of block YAML.
pub(super) struct Wish {
    pub spot: Spot,
    pub snippet: String,
}

/// `.thimble/state.json`. It does not change with the list of tables, so branches rarely both touch it.
#[derive(Default, Deserialize, Serialize)]
struct State {
    format: u32,
    entries: Vec<Record>,
}

#[derive(Clone, Deserialize, Serialize)]
struct Record {
    spot: Spot,
    /// A digest of the value that we wrote, which tells a hand edit from an older version.
    value: String,
    /// The last is the entry itself, and those before it made room for it.
    splices: Vec<Splice>,
}

struct Editor<'a> {
    document: Document,
    records: &'a mut Vec<Record>,
    hand_edits: HandEdits,
    refused: &'a mut Vec<Diagnostic>,
}

impl Changeset {
    /// `not_default` gives the new `default` of one of the project's own selectors, if it needs one.
    pub(super) fn set_settings(
        &mut self,
        snapshot: &Snapshot,
        wishes: Vec<Wish>,
        not_default: &dyn Fn(&Json) -> Option<String>,
        hand_edits: HandEdits,
    ) -> Result<()> {
        let mut records = read_state(snapshot)?.entries;
        let header = seal::normalize(SELECTORS_HEADER);
        for (path, subject) in [
            (PROJECT_FILE, "the gate on the samples or the guard in `on-run-start`"),
            (SELECTORS_FILE, "the default selector of the sample target"),
        ] {
            let before = snapshot.file(path).map_or(&*header, |file| &file.text);
            let mut editor = Editor {
                document: Document::new(path, before.to_owned())?,
                records: &mut records,
                hand_edits,
                refused: &mut self.hand_edits,
            };
            let wishes: Vec<_> = wishes.iter().filter(|wish| wish.spot.file() == path).collect();
            editor.withdraw_all_but(&wishes)?;
            for wish in &wishes {
                editor.fulfil(wish)?;
            }
            if wishes.iter().any(|wish| wish.spot == Spot::Selector) {
                for (spot, was) in editor.document.own_defaults() {
                    if let Some(snippet) = not_default(&was) {
                        editor.place(&Wish { spot, snippet })?;
                    }
                }
            }
            let after =
                Some(editor.document.text).filter(|text| path != SELECTORS_FILE || seal::normalize(text) != header);
            self.set_named(snapshot, path, after, &format!("{subject} is missing or out of date"))?;
        }
        records.sort_by(|a, b| a.spot.cmp(&b.spot));
        let state = (!records.is_empty()).then(|| {
            serde_json::to_string_pretty(&State { format: FORMAT, entries: records }).expect("plain data") + "\n"
        });
        match (snapshot.file(STATE_FILE), state) {
            (Some(file), Some(text)) if seal::normalize(&file.text) == text => Ok(()),
            (Some(file), text) => {
                let drift = Label {
                    location: Location::file(STATE_FILE),
                    text: "the record of our entries in the project's YAML is out of date".into(),
                };
                self.change(file, text.map(|text| text.replace('\n', line_end(&file.text, 0))), vec![drift])
            }
            (None, text) => {
                self.set_named(snapshot, STATE_FILE, text, "the record of our entries in the project's YAML is missing")
            }
        }
    }
}

fn read_state(snapshot: &Snapshot) -> Result<State> {
    let Some(file) = snapshot.file(STATE_FILE) else { return Ok(State::default()) };
    let text = seal::normalize(&file.text);
    let text = if has_conflict(&text) { our_side(&text).into() } else { text };
    let invalid = |cause: String, line: usize, help: &str| {
        Diagnostic::error("invalid-state", cause).at(Location::new(STATE_FILE, line.max(1))).help(help)
    };
    let damaged = |error: serde_json::Error| {
        invalid(
            format!("the tool's record is damaged: {error}"),
            error.line(),
            "restore it from git, or delete it and run `sync`",
        )
    };
    if serde_json::from_str::<Json>(&text).map_err(damaged)?["format"].as_u64() > Some(FORMAT.into()) {
        return Err(invalid("a newer dbt-thimble wrote this record".into(), 1, "upgrade dbt-thimble"));
    }
    serde_json::from_str(&text).map_err(damaged)
}

/// `text` with each merge conflict resolved for the current branch.
fn our_side(text: &str) -> String {
    let mut theirs = false;
    let ours = text.split_inclusive('\n').filter(|line| {
        let marker = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().position(|marker| line.starts_with(marker));
        theirs = marker.map_or(theirs, |marker| marker == 1 || marker == 2);
        marker.is_none() && !theirs
    });
    ours.collect()
}

fn digest(value: &Json) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    seal::digest(&value.to_string(), 12)
}

impl Editor<'_> {
    /// Takes out the entries that are no longer wanted, whether or not there is a record of them.
    fn withdraw_all_but(&mut self, wishes: &[&Wish]) -> Result<()> {
        let recorded =
            self.records.iter().map(|record| record.spot.clone()).filter(|spot| spot.file() == self.document.path);
        let mut spots: Vec<_> =
            recorded.chain(self.document.ours()).filter(|spot| wishes.iter().all(|wish| wish.spot != *spot)).collect();
        // The reverse of the order in which they went in.
        spots.sort_by(|a, b| b.cmp(a));
        spots.dedup();
        spots.iter().try_for_each(|spot| self.withdraw(spot).map(drop))
    }

    fn fulfil(&mut self, wish: &Wish) -> Result<()> {
        let wanted = wish.spot.value_of(&wish.snippet);
        let recorded = self.records.iter().position(|record| record.spot == wish.spot);
        if self.document.get(&wish.spot) == Some(wanted.clone()) {
            // A merge can bring in a newer entry than the record knows.
            recorded.into_iter().for_each(|index| self.records[index].value = digest(&wanted));
            return Ok(());
        }
        if let Some(index) = recorded.filter(|_| !self.is_edited(&wish.spot))
            && let Some(entry) = self.records[index].splices.last_mut()
            && let Some(splice) = self.document.update(&wish.spot, entry, &wish.snippet)
        {
            *entry = splice;
            self.records[index].value = digest(&wanted);
            return Ok(());
        }
        if self.withdraw(&wish.spot)? { self.place(wish) } else { Ok(()) }
    }

    fn place(&mut self, wish: &Wish) -> Result<()> {
        let splices = self.document.place(&wish.spot, &wish.snippet).ok_or_else(|| {
            Diagnostic::error(
                "cannot-edit",
                format!(
                    "{} cannot be added to {} without changing something else in it",
                    wish.spot, self.document.path
                ),
            )
            .at(self.document.locate(&wish.spot))
            .help(format!(
                "write this part without anchors and aliases, or add the entry yourself:\n{}",
                wish.snippet.trim_end()
            ))
        })?;
        self.records.push(Record {
            spot: wish.spot.clone(),
            value: digest(&wish.spot.value_of(&wish.snippet)),
            splices,
        });
        Ok(())
    }

    fn is_edited(&self, spot: &Spot) -> bool {
        let written = self.records.iter().find(|record| record.spot == *spot).map(|record| &record.value);
        self.document.get(spot).is_some_and(|value| written.is_some_and(|written| *written != digest(&value)))
    }

    /// False if the entry stays, because it was edited by hand.
    fn withdraw(&mut self, spot: &Spot) -> Result<bool> {
        let is_theirs = matches!(spot, Spot::Default { .. });
        if self.is_edited(spot) && !is_theirs && self.hand_edits == HandEdits::Keep {
            let value = self.document.get(spot).unwrap_or_default();
            self.refused.push(
                Diagnostic::error("hand-edit", format!("{spot} in {} was edited by hand, and would be overwritten", self.document.path))
                    .at(self.document.locate(spot))
                    .note(format!("it is now: {}", crate::render::flow_yaml(&value)))
                    .help("put config for all samples under `sample_config` in thimble.yml; then pass --force to discard the edit"),
            );
            return Ok(false);
        }
        let record =
            self.records.iter().position(|record| record.spot == *spot).map(|index| self.records.remove(index));
        if !self.document.undo(spot, &record.map(|record| record.splices).unwrap_or_default()) && !is_theirs {
            return Err(Diagnostic::error(
                "cannot-edit",
                format!("{spot} cannot be taken out of {} without changing something else in it", self.document.path),
            )
            .at(self.document.locate(spot))
            .help("delete the entry yourself, then run again"));
        }
        Ok(true)
    }
}
