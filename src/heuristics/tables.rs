//! What a table holds and how many values a column has: `orders` are events, and `status` has few.
//!
//! This steers which plan is chosen, never whether joins survive it.

use super::lexicon::LEXICON;
use super::words::plain_words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Noun {
    Event,
    /// The lines of some event.
    Detail,
    /// Something that events refer to.
    Entity,
}

/// The last word that we know decides: `customer_orders` are orders, `order_items` are items.
/// But `customer_reviews` are not customers.
pub(crate) fn noun(table: &str) -> Option<Noun> {
    let mut words = plain_words(table);
    words.retain(|word| !LEXICON.tables.fillers.has_noun(word));
    for (from_last, word) in words.iter().rev().enumerate() {
        match noun_of_word(word) {
            Some(Noun::Entity) if from_last > 0 => return None,
            Some(noun) => return Some(noun),
            None => {}
        }
    }
    None
}

fn noun_of_word(word: &str) -> Option<Noun> {
    let known = &LEXICON.tables;
    if known.events.has_noun(word) {
        Some(Noun::Event)
    } else if known.details.has_noun(word) {
        Some(Noun::Detail)
    } else if known.entities.has_noun(word) || LEXICON.few_values.classes.has_noun(word) {
        Some(Noun::Entity)
    } else {
        None
    }
}

/// True for `status_id`, `state_code` and `n_regionkey`, and false for `device_id`.
pub(crate) fn has_few_values(column: &str) -> bool {
    let known = &LEXICON.few_values;
    let words = plain_words(column);
    let word = match words.as_slice() {
        [] => return false,
        [.., word, last] if known.key_endings.has(last) => return known.classes.has_noun(word),
        [.., word, last] if known.label_endings.has(last) => word,
        [.., word] => word,
    };
    known.labels.has_noun(word)
        || known
            .classes
            .has_noun(word.strip_suffix("key").unwrap_or(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_known_word_says_what_a_table_holds() {
        assert_eq!(noun("customer_orders_v2"), Some(Noun::Event));
        assert_eq!(noun("OrderItems"), Some(Noun::Detail));
        assert_eq!(noun("raw_companies_history"), Some(Noun::Entity));
        assert_eq!(noun("customer_reviews"), None);
        assert_eq!(noun("borders"), None);
    }

    #[test]
    fn classes_and_labels_have_few_values() {
        for name in ["status_id", "state_code", "n_regionkey", "device"] {
            assert!(has_few_values(name), "{name}");
        }
        for name in ["device_id", "estate", "id", ""] {
            assert!(!has_few_values(name), "{name}");
        }
    }
}
