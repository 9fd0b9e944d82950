//! What `remove` changes. It needs no plan, so it works however stale `thimble.yml` is.

use rayon::prelude::*;

use super::{Changeset, HandEdits, edited};
use crate::diagnostic::{Diagnostic, Location, Result, line_at};
use crate::files::{CONFIG_FILE, FACTS_FILE, File, Snapshot};
use crate::jinja::calls::{self, ALIAS, CONDITION, Calls, SWITCH};
use crate::layout::Layout;

impl Changeset {
    pub fn remove(snapshot: &Snapshot, hand_edits: HandEdits) -> Result<Self> {
        let layout = Layout::of(snapshot)?;
        let mut changeset = Self::default();
        changeset.set_generated(snapshot, &layout, Vec::new(), hand_edits)?;
        changeset.set_settings(snapshot, Vec::new(), &|_| None, hand_edits)?;
        for path in [CONFIG_FILE, FACTS_FILE] {
            changeset.set_named(snapshot, path, None, "")?;
        }

        let files: Vec<_> = snapshot
            .project()
            .resources
            .iter()
            .map(|resource| &resource.file)
            .filter(|file| !layout.owns(file))
            .collect();
        let mentions = |file: &&File| {
            file.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("sql"))
                && [SWITCH, CONDITION, ALIAS].iter().any(|name| file.text.contains(name))
        };
        let switched: Vec<_> = files
            .into_par_iter()
            .filter(mentions)
            .map(|file| Ok((file, calls::scan(&file.path, &file.text)?)))
            .collect();
        let switched = switched.into_iter().collect::<Result<Vec<_>>>()?;
        // Where the project defines these names itself, the calls were never ours.
        if switched
            .iter()
            .flat_map(|(_, calls)| &calls.macros)
            .any(|(name, _)| [SWITCH, CONDITION, ALIAS].contains(&name.as_str()))
        {
            return Ok(changeset);
        }
        for (file, calls) in switched.iter().filter(|(file, _)| file.writable.is_some()) {
            let after = unswitched(&file.text, calls);
            let left = calls::scan(&file.path, &after)?
                .others
                .into_iter()
                .find(|(name, _)| [CONDITION, ALIAS].contains(&name.as_str()));
            if let Some((name, offset)) = left.filter(|_| hand_edits == HandEdits::Keep) {
                changeset.hand_edits.push(
                    Diagnostic::error(
                        "hand-edit",
                        format!("{} calls {name}(), which would no longer exist", file.path),
                    )
                    .at(Location::new(&file.path, line_at(&after, offset)))
                    .help("take the call out; or pass --force to leave it there"),
                );
            }
            changeset.change(file, Some(after), Vec::new())?;
        }
        Ok(changeset)
    }
}

/// `text` with each of its calls a plain `source()` again.
pub fn unswitched(text: &str, calls: &Calls) -> String {
    let around = |call: &calls::SourceCall| {
        [(call.span.start..call.arguments.start, "source"), (call.arguments.end..call.span.end, "")]
    };
    edited(text, calls.sources.iter().flat_map(around))
}
