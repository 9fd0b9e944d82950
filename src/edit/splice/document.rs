//! A user's YAML file, the edits that put an entry into it, and their record.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::candidates::{self, Edit, MAX_TRIES};
use super::spot::{self, Spot};
use crate::support::diagnostic::{Location, Result};
use crate::support::text::{edited, line_end};
use crate::support::yaml::{self, Node};

/// How an entry went in, which is what it takes to get it out.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Placement {
    /// The last is the entry itself, and those before it made room for it.
    pub(super) splices: Vec<Splice>,
    /// How many of the keys above the entry were added with it.
    pub(super) new_keys: usize,
    /// The user's own value, where the entry stands in for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) was: Option<Json>,
}

impl Placement {
    /// For an entry of which there is no record.
    pub(crate) fn unknown(spot: &Spot) -> Self {
        Self {
            new_keys: spot.parents().len(),
            ..Self::default()
        }
    }
}

/// An edit as it is recorded, with `\n` line ends.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Splice {
    pub(super) inserted: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) replaced: String,
}

#[derive(Clone)]
pub struct Document {
    pub path: &'static str,
    pub text: String,
    pub(super) root: Node,
}

impl Document {
    pub fn new(path: &'static str, text: String) -> Result<Self> {
        Ok(Self {
            root: yaml::parse(path.as_ref(), &text)?,
            path,
            text,
        })
    }

    /// The value of our entry, if it is there.
    pub fn get(&self, spot: &Spot) -> Option<Json> {
        spot.find(&self.root).map(|(_, node)| node.to_json())
    }

    /// The line of our entry, or else of what would hold it.
    pub(crate) fn locate(&self, spot: &Spot) -> Location {
        let holder = || spot.holders(&self.root).last().map(|entry| entry.key);
        let mark = spot.find(&self.root).map(|(mark, _)| mark).or_else(holder);
        Location::new(self.path, mark.map_or(1, |mark| mark.line))
    }

    /// The entries that are recognisably ours.
    pub(crate) fn ours(&self) -> Vec<Spot> {
        Spot::all_in(&self.root)
    }

    /// The `default` of each selector of the project's own that sets one.
    pub fn own_defaults(&self) -> Vec<Spot> {
        let names = self.root["selectors"]
            .items()
            .iter()
            .filter_map(|selector| selector["name"].text());
        let spots = names
            .filter(|name| name != spot::SELECTOR)
            .map(|selector| Spot::Default { selector });
        spots
            .filter(|spot| self.get(spot).is_some_and(|value| !value.is_null()))
            .collect()
    }

    /// Adds the entry, given as block YAML. `None` if that cannot be done safely.
    pub fn place(&mut self, spot: &Spot, snippet: &str) -> Option<Placement> {
        self.put(spot, snippet, spot.value_of(snippet))
    }

    pub(super) fn put(&mut self, spot: &Spot, snippet: &str, wanted: Json) -> Option<Placement> {
        let (was, new_keys) = (
            self.get(spot),
            spot.parents().len() - spot.holders(&self.root).len(),
        );
        let mut candidates = candidates::to_place(&self.text, &self.root, spot, snippet)
            .into_iter()
            .take(MAX_TRIES);
        let splices = candidates.find_map(|edits| {
            let splice = |(span, inserted): &Edit| {
                let replaced = self.text.get(span.clone())?.replace("\r\n", "\n");
                Some(Splice {
                    inserted: inserted.replace("\r\n", "\n"),
                    replaced,
                })
            };
            let splices = edits.iter().map(splice).collect::<Option<_>>()?;
            self.attempt(spot, &edits, Some(&wanted)).then_some(splices)
        })?;
        Some(Placement {
            splices,
            new_keys,
            was,
        })
    }

    /// Puts the entry in the place of the one at `old`, which has the same parents, and keeps the
    /// room that was made for that one.
    pub fn replace(
        &mut self,
        (old, placed): (&Spot, &Placement),
        spot: &Spot,
        snippet: &str,
    ) -> Option<Placement> {
        if let Some(placement) = (old == spot)
            .then(|| self.update(spot, placed, snippet))
            .flatten()
        {
            return Some(placement);
        }
        let mut trial = self.clone();
        let new = trial
            .cut(old, placed)
            .then(|| trial.place(spot, snippet))??;
        *self = trial;
        let room = placed
            .splices
            .split_last()
            .map_or(&[][..], |(_, room)| room);
        Some(Placement {
            splices: [room, &new.splices].concat(),
            new_keys: new.new_keys.max(placed.new_keys),
            was: None,
        })
    }

    /// Takes out the entry alone.
    pub(super) fn cut(&mut self, spot: &Spot, placement: &Placement) -> bool {
        let Some((mark, _)) = spot.find(&self.root) else {
            return true;
        };
        let exact = placement
            .splices
            .last()
            .and_then(|entry| self.reversal(entry, mark.offset));
        let mut edits = exact
            .into_iter()
            .chain(candidates::to_cut(&self.text, mark.offset));
        edits.any(|edit| self.attempt(spot, &[edit], None))
    }

    /// The edit that reverses a splice whose text holds `offset`.
    pub(super) fn reversal(&self, splice: &Splice, offset: usize) -> Option<Edit> {
        Some((
            self.occurrence(&splice.inserted, offset)?,
            splice.replaced.clone(),
        ))
    }

    /// Rewrites an entry where it stands, if it is still the block that was inserted.
    fn update(&mut self, spot: &Spot, old: &Placement, snippet: &str) -> Option<Placement> {
        let mut placement = old.clone();
        let entry = placement.splices.last_mut()?;
        let first_line = entry.inserted.strip_prefix('\n')?.trim_start_matches('\n');
        let indent = first_line.len() - first_line.trim_start_matches(' ').len();
        let span = self.occurrence(&entry.inserted, spot.find(&self.root)?.0.offset)?;
        entry.inserted = candidates::block(snippet, indent, candidates::indent_unit(&self.text));
        self.attempt(
            spot,
            &[(span, entry.inserted.clone())],
            Some(&spot.value_of(snippet)),
        )
        .then_some(placement)
    }

    /// Where recorded text stands now, whatever line ends a checkout gave it.
    pub(super) fn occurrences(&self, recorded: &str) -> Vec<Range<usize>> {
        let spellings = [recorded.replace('\n', "\r\n"), recorded.to_owned()];
        let found = spellings
            .iter()
            .flat_map(|text| self.text.match_indices(text.as_str()));
        found
            .map(|(start, text)| start..start + text.len())
            .filter(|span| !(recorded.starts_with('\n') && self.text[..span.start].ends_with('\r')))
            .collect()
    }

    /// The same words may stand in a comment too, so this takes the place that holds `offset`.
    fn occurrence(&self, recorded: &str, offset: usize) -> Option<Range<usize>> {
        self.occurrences(recorded)
            .into_iter()
            .find(|span| span.contains(&offset))
    }

    /// Makes the edits if they give our entry the value `wanted`, and leave all else as it was.
    pub(super) fn attempt(&mut self, spot: &Spot, edits: &[Edit], wanted: Option<&Json>) -> bool {
        self.edit_if(edits, |old, new| {
            new.get(spot).as_ref() == wanted && spot.rest(&new.root) == spot.rest(&old.root)
        })
    }

    pub(super) fn edit_if(
        &mut self,
        edits: &[Edit],
        is_right: impl Fn(&Self, &Self) -> bool,
    ) -> bool {
        if !edits
            .iter()
            .flat_map(|(span, _)| [span.start, span.end])
            .is_sorted()
        {
            return false;
        }
        let in_own_line_ends: Vec<_> = edits
            .iter()
            .map(|(span, text)| {
                (
                    span,
                    text.replace("\r\n", "\n")
                        .replace('\n', line_end(&self.text, span.start)),
                )
            })
            .collect();
        let Ok(text) = edited(
            &self.text,
            in_own_line_ends
                .iter()
                .map(|(span, text)| ((*span).clone(), text.as_str())),
        ) else {
            return false;
        };
        let result = Self::new(self.path, text)
            .ok()
            .filter(|result| is_right(self, result));
        result.map(|result| *self = result).is_some()
    }
}
