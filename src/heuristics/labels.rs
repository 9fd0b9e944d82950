//! The words with which teams and their masking packages label data as protected.

use super::lexicon::LEXICON;

/// Whether a tag or a key of `meta`, such as `contains_pii`, marks data as protected.
pub(crate) fn is_protection_label(name: &str) -> bool {
    let mut labels = LEXICON.protection.labels.iter();
    labels.any(|label| label.eq_ignore_ascii_case(name))
}

/// Whether a label with this value, as in `pii: "no"`, says that the data is not protected.
pub(crate) fn denies_protection(value: &str) -> bool {
    value.is_empty() || LEXICON.protection.denials.has(&value.to_lowercase())
}
