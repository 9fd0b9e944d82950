//! Takes an entry out: to the byte where its text is still the recorded one, and otherwise, say
//! after a formatter ran, by cutting its lines.

use super::candidates;
use super::document::{Document, Placement, Splice};
use super::spot::Spot;
use crate::support::yaml::{Entry, Node, Value};

impl Document {
    /// Takes the entry out, and with it whatever was added for it that holds nothing else by now.
    /// False if it is still there.
    pub fn undo(&mut self, spot: &Spot, placement: &Placement) -> bool {
        let (entry, room) = placement.splices.split_last().unzip();
        if spot.find(&self.root).is_none() {
            self.clear_hidden(spot, &placement.splices);
            self.clear_room(spot, room.unwrap_or_default(), placement.new_keys, false);
            return true;
        }
        if let (Some(was), Some(entry)) = (&placement.was, entry) {
            return self.put(spot, &entry.replaced, was.clone()).is_some();
        }
        let unhides = self.hides_own_key(spot, placement);
        let removed = self.cut(spot, placement);
        if removed {
            self.clear_room(spot, room.unwrap_or_default(), placement.new_keys, unhides);
        }
        removed
    }

    /// Whether the user has since written a key that we added once more, further up. dbt then
    /// reads ours alone.
    pub(crate) fn hides_own_key(&self, spot: &Spot, placement: &Placement) -> bool {
        let holders = spot.holders(&self.root);
        let added = holders
            .get(spot.parents().len().saturating_sub(placement.new_keys)..)
            .unwrap_or_default();
        !placement.splices.is_empty()
            && spot.find(&self.root).is_some()
            && added.iter().any(|entry| entry.repeated)
            && added.iter().all(|entry| size(&entry.node) == 1)
    }

    /// Where the user's own key stands further down, dbt no longer reads ours, but its lines remain.
    fn clear_hidden(&mut self, spot: &Spot, splices: &[Splice]) {
        let added = splices
            .iter()
            .filter(|splice| splice.inserted.starts_with('\n') && splice.replaced.is_empty());
        let lines: String = added.map(|splice| splice.inserted.as_str()).collect();
        if !lines.is_empty() {
            self.occurrences(&lines)
                .into_iter()
                .any(|span| self.attempt(spot, &[(span, String::new())], None));
        }
    }

    /// With `unhides`, the user's own key of the same name may come back into force.
    fn clear_room(&mut self, spot: &Spot, room: &[Splice], new_keys: usize, unhides: bool) {
        let parents = spot.parents();
        let rest = |document: &Self| {
            let mut rest = spot.rest(&document.root);
            rest.as_object_mut()
                .filter(|_| unhides)
                .and_then(|keys| keys.remove(parents[0]));
            rest
        };
        for depth in (0..parents.len()).rev() {
            let Some(Entry { key, node, .. }) = spot.holders(&self.root).get(depth).copied() else {
                continue;
            };
            let is_empty = size(node) == 0;
            let mut edits: Vec<_> = room
                .iter()
                .filter_map(|splice| self.reversal(splice, key.offset))
                .collect();
            if is_empty && depth + new_keys >= parents.len() {
                edits.extend(candidates::to_cut(&self.text, key.offset));
            }
            edits
                .into_iter()
                .any(|edit| self.edit_if(&[edit], |old, new| rest(old) == rest(new)));
        }
    }
}

/// How many things a mapping or list holds.
fn size(node: &Node) -> usize {
    if let Value::Map(map) = &node.value {
        map.len()
    } else {
        node.items().len()
    }
}
