//! `.thimble/state.json`: the record by which our entries in the project's YAML are taken out
//! again to the byte. It does not change with the list of tables, so branches rarely both touch it.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::changeset::Changeset;
use super::splice::{Placement, Spot};
use crate::layout::seal;
use crate::project::files::{STATE_FILE, Snapshot};
use crate::support::code::Code;
use crate::support::conflict::{Side, side};
use crate::support::diagnostic::{Diagnostic, Location, Result};
use crate::support::text::line_end;

const FORMAT: u32 = 1;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct State {
    format: u32,
    pub entries: Vec<Record>,
    /// See [`Changeset::kept_folders`].
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub kept_folders: BTreeSet<Utf8PathBuf>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Record {
    pub spot: Spot,
    /// The [`digest`] of the value that we wrote, which tells a hand edit from an older version.
    pub value: String,
    #[serde(flatten)]
    pub placement: Placement,
}

pub(super) fn read(snapshot: &Snapshot) -> Result<State> {
    let Some(file) = snapshot.file(STATE_FILE) else {
        return Ok(State::default());
    };
    let text = side(&seal::normalize(&file.text), Side::Ours);
    let invalid = |cause: String, line: usize, help: &str| {
        Diagnostic::error(Code::InvalidState, cause)
            .at(Location::new(STATE_FILE, line.max(1)))
            .help(help)
    };
    let damaged = |error: serde_json::Error| {
        invalid(
            format!("the tool's record is damaged: {error}"),
            error.line(),
            "restore it from git, or delete it and run `sync`",
        )
    };
    if serde_json::from_str::<Json>(&text).map_err(damaged)?["format"].as_u64()
        > Some(FORMAT.into())
    {
        return Err(invalid(
            "a newer dbt-thimble wrote this record".into(),
            1,
            "upgrade dbt-thimble",
        ));
    }
    serde_json::from_str(&text).map_err(damaged)
}

impl Changeset {
    pub(super) fn set_state(
        &mut self,
        snapshot: &Snapshot,
        mut entries: Vec<Record>,
    ) -> Result<()> {
        entries.sort_by(|a, b| a.spot.cmp(&b.spot));
        let kept_folders = self.kept_folders.clone();
        let state = (!entries.is_empty()).then(|| {
            serde_json::json!(State {
                format: FORMAT,
                entries,
                kept_folders
            })
        });
        let current = snapshot.file(STATE_FILE).map_or("", |file| &file.text);
        // A formatter may have laid the same record out otherwise.
        if state.is_some() && serde_json::from_str(&seal::normalize(current)).ok() == state {
            return Ok(());
        }
        let text = state.map(|state| format!("{state:#}\n").replace('\n', line_end(current, 0)));
        self.set_named(
            snapshot,
            STATE_FILE,
            text,
            "the record of our YAML entries is missing or out of date",
        )
    }
}

pub(super) fn digest(value: &Json) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    seal::digest(&value.to_string(), 12)
}
