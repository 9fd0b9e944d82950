//! Puts one entry into a user's YAML file, or takes it out, and leaves every other byte alone.
//!
//! YAML has many ways to write the same thing, so each edit is one of several candidates: the
//! first is taken after which the file parses to the same values, apart from our entry.

mod candidates;
mod spot;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use spot::Spot;

use super::{edited, line_end};
use crate::diagnostic::{Location, Result};
use crate::yaml::{self, Node};

/// Each costs a parse of the file.
const MAX_TRIES: usize = 50;

/// An edit as it is recorded, with `\n` line ends.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Splice {
    inserted: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    replaced: String,
}

/// New text, with `\n` line ends, for a span of the file.
type Edit = (Range<usize>, String);

pub struct Document {
    pub path: &'static str,
    pub text: String,
    root: Node,
}

impl Document {
    pub fn new(path: &'static str, text: String) -> Result<Self> {
        Ok(Self { root: yaml::parse(path.as_ref(), &text)?, path, text })
    }

    /// The value of our entry, if it is there.
    pub fn get(&self, spot: &Spot) -> Option<Json> {
        spot.find(&self.root).map(|(_, node)| node.to_json())
    }

    /// The line of our entry, or else of what would hold it.
    pub fn locate(&self, spot: &Spot) -> Location {
        let holder = || spot.parents().first().and_then(|key| self.root.entry(key)).map(|entry| entry.key);
        Location::new(
            self.path,
            spot.find(&self.root).map(|(mark, _)| mark).or_else(holder).map_or(1, |mark| mark.line),
        )
    }

    /// The entries that are recognisably ours.
    pub fn ours(&self) -> Vec<Spot> {
        Spot::all_in(&self.root)
    }

    /// The `default` of each selector of the project's own that sets one.
    pub fn own_defaults(&self) -> Vec<(Spot, Json)> {
        let names = self.root["selectors"].items().iter().filter_map(|selector| selector["name"].text());
        let spots = names.filter(|name| name != spot::SELECTOR).map(|selector| Spot::Default { selector });
        spots.filter_map(|spot| self.get(&spot).filter(|value| !value.is_null()).map(|value| (spot, value))).collect()
    }

    /// Adds the entry, given as block YAML. `None` if that cannot be done safely.
    pub fn place(&mut self, spot: &Spot, snippet: &str) -> Option<Vec<Splice>> {
        let wanted = spot.value_of(snippet);
        candidates::to_place(&self.text, &self.root, spot, snippet).into_iter().take(MAX_TRIES).find_map(|edits| {
            let splice = |(span, inserted): &Edit| Splice {
                inserted: inserted.clone(),
                replaced: self.text[span.clone()].replace("\r\n", "\n"),
            };
            let splices = edits.iter().map(splice).collect();
            self.attempt(spot, &edits, |value| value.as_ref() == Some(&wanted)).then_some(splices)
        })
    }

    /// Rewrites an entry where it stands, if it is still the block that `old` inserted.
    pub fn update(&mut self, spot: &Spot, old: &Splice, snippet: &str) -> Option<Splice> {
        let first_line = old.inserted.strip_prefix('\n')?.trim_start_matches('\n');
        let indent = first_line.len() - first_line.trim_start_matches(' ').len();
        let inserted = candidates::block(snippet, indent, candidates::indent_unit(&self.text));
        let wanted = spot.value_of(snippet);
        let done = self
            .occurrences(&old.inserted)
            .into_iter()
            .any(|span| self.attempt(spot, &[(span, inserted.clone())], |value| value.as_ref() == Some(&wanted)));
        done.then(|| Splice { inserted, replaced: old.replaced.clone() })
    }

    /// Takes the entry out, and with it whatever `splices` added that holds nothing else by now.
    /// False if it is still there.
    pub fn undo(&mut self, spot: &Spot, splices: &[Splice]) -> bool {
        let is_gone = |value: Option<Json>| value.is_none() || matches!(spot, Spot::Default { .. });
        let revert = |document: &mut Self, splice: &Splice| {
            document
                .occurrences(&splice.inserted)
                .into_iter()
                .any(|span| document.attempt(spot, &[(span, splice.replaced.clone())], is_gone))
        };
        let (entry, room) = splices.split_last().unzip();
        let removed = self.get(spot).is_none()
            || entry.is_some_and(|entry| revert(self, entry))
            || candidates::to_cut(&self.text, &self.root, spot)
                .into_iter()
                .take(MAX_TRIES)
                .any(|span| self.attempt(spot, &[(span, String::new())], |value| value.is_none()));
        for splice in room.unwrap_or_default().iter().rev().filter(|_| removed) {
            revert(self, splice);
        }
        removed
    }

    /// Where recorded text stands now, the last place first, whatever line ends a checkout gave it.
    fn occurrences(&self, recorded: &str) -> Vec<Range<usize>> {
        let spellings = [recorded.replace('\n', "\r\n"), recorded.to_owned()];
        let found = spellings
            .iter()
            .flat_map(|text| self.text.rmatch_indices(text.as_str()))
            .map(|(start, text)| start..start + text.len());
        found
            .filter(|span| !(recorded.starts_with('\n') && self.text[..span.start].ends_with('\r')))
            .take(MAX_TRIES)
            .collect()
    }

    /// Makes the edits if they leave our entry as `is_right` wants it, and all else as it was.
    fn attempt(&mut self, spot: &Spot, edits: &[Edit], is_right: impl Fn(Option<Json>) -> bool) -> bool {
        let in_own_line_ends: Vec<_> = edits
            .iter()
            .map(|(span, text)| (span.clone(), text.replace('\n', line_end(&self.text, span.start))))
            .collect();
        let text = edited(&self.text, in_own_line_ends.iter().map(|(span, text)| (span.clone(), text.as_str())));
        let result = Self::new(self.path, text)
            .ok()
            .filter(|result| is_right(result.get(spot)) && spot.rest(&result.root) == spot.rest(&self.root));
        result.map(|result| *self = result).is_some()
    }
}
