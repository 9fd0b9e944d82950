//! What the name of a dbt target says about who runs on it.

use super::lexicon::LEXICON;
use super::words::plain_words;

/// How clearly the name is for development, with 0 for the clearest: `dev` comes before `local`.
pub(crate) fn dev_rank(target: &str) -> Option<usize> {
    let mut names = LEXICON.targets.dev_names.iter();
    names.position(|name| name.eq_ignore_ascii_case(target))
}

/// `prod` and `eu_production`, but not `dev_prod` or `non_prod`.
pub(crate) fn is_production_name(target: &str) -> bool {
    let stems = &LEXICON.targets.not_production_stems;
    let denies = |word: &String| stems.iter().any(|stem| word.starts_with(stem));
    has_production_word(target) && !target_words(target).iter().any(denies)
}

/// Whether production may run on a target of this name, as on `default` and `dev_prod`.
pub(crate) fn may_be_production(target: &str) -> bool {
    is_unchosen_name(target) || has_production_word(target)
}

/// Whether it is what a tool calls a target that nobody has named.
pub(crate) fn is_unchosen_name(target: &str) -> bool {
    LEXICON.targets.unchosen_names.has(&target.to_lowercase())
}

fn has_production_word(target: &str) -> bool {
    let is_production = |word: &String| LEXICON.targets.production.has(word);
    target_words(target).iter().any(is_production)
}

/// A digit parts words too, as in `eu1prod`.
fn target_words(target: &str) -> Vec<String> {
    target
        .split(char::is_numeric)
        .flat_map(plain_words)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn production_is_told_by_words() {
        for name in [
            "prod",
            "EU_Production",
            "eu1prd",
            "prod_express",
            "canon_live",
        ] {
            assert!(is_production_name(name), "{name}");
        }
        for name in [
            "dev_prod",
            "non-prod",
            "preview_prod",
            "product",
            "delivery",
        ] {
            assert!(!is_production_name(name), "{name}");
        }
    }
}
