//! What `sync` changes.

use super::changeset::{Changeset, HandEdits};
use super::settings::Wish;
use super::splice::Spot;
use crate::analysis::Analysis;
use crate::project::facts;
use crate::project::files::FACTS_FILE;
use crate::support::conflict::has_conflict;
use crate::support::diagnostic::{Label, Location, Result};
use crate::support::text::edited;

impl Changeset {
    pub fn sync(analysis: &Analysis, hand_edits: HandEdits) -> Result<Self> {
        let Analysis {
            snapshot,
            layout,
            project,
            config,
            ..
        } = analysis;
        let renderer = analysis.renderer();
        let mut changeset = Self::default();
        let (files, rewrites) = rayon::join(|| renderer.files(), || renderer.rewrites());
        changeset.set_generated(snapshot, layout, files?, hand_edits)?;

        for (file, rewrites) in rewrites {
            let after = edited(
                &file.text,
                rewrites
                    .iter()
                    .map(|rewrite| (rewrite.span.clone(), rewrite.text.as_str())),
            )
            .map_err(|overlap| overlap.in_file(&file.path))?;
            let mut drift: Vec<_> = rewrites
                .into_iter()
                .map(|rewrite| Label {
                    location: Location::new(&file.path, rewrite.line),
                    text: rewrite.problem,
                })
                .collect();
            drift.dedup();
            changeset.change(file, Some(after), drift)?;
        }

        let snippets = renderer.snippets();
        let gate = Spot::Gate {
            project: project.name().to_owned(),
            folder: layout.folder.to_owned(),
        };
        let wishes = [
            (gate, snippets.gate),
            (Spot::Hook, Some(snippets.hook)),
            (Spot::Selector, snippets.selector),
        ];
        let wishes = wishes
            .into_iter()
            .filter_map(|(spot, snippet)| {
                Some(Wish {
                    spot,
                    snippet: snippet?,
                })
            })
            .collect();
        let on_sample_target = &project.settings(&config.sample())[crate::project::ROOT];
        let not_default = |was: &serde_json::Value| {
            // Jinja drops the line break that ends a block of text, but not once we have wrapped it.
            let was = was
                .as_str()
                .map_or_else(|| was.clone(), |text| text.trim().into());
            (on_sample_target.flag(&was) != Some(false)).then(|| renderer.not_default(&was))
        };
        changeset.set_settings(snapshot, wishes, &not_default, hand_edits)?;

        if snapshot
            .file(FACTS_FILE)
            .map_or(!analysis.facts.is_empty(), |file| has_conflict(&file.text))
        {
            changeset.set_named(
                snapshot,
                FACTS_FILE,
                Some(facts::to_text(&analysis.facts)),
                "the recorded facts have a merge conflict",
            )?;
        }
        Ok(changeset)
    }
}
