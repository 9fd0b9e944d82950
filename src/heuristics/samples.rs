//! Whether a name says that someone made a sample by hand, as `sample_orders` does.

use super::lexicon::LEXICON;
use super::words::plain_words;

/// For a table or a model. `orders_sample` and `samples_orders` are samples of orders, while
/// `blood_samples` and `samples` have a row for each sample.
pub(crate) fn is_named_sample(name: &str) -> bool {
    let words = plain_words(name);
    let starts_with_plural = words.len() > 1 && LEXICON.samples.plural.has(&words[0]);
    starts_with_plural || words.iter().any(|word| LEXICON.samples.singular.has(word))
}

/// For a source or a folder. These hold many tables, so the plural counts too: `sample_erp`, `dev_samples`.
pub(crate) fn is_named_sample_group(name: &str) -> bool {
    plain_words(name)
        .iter()
        .any(|word| LEXICON.samples.singular.has(word) || LEXICON.samples.plural.has(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_of_a_table_differs_from_a_table_of_samples() {
        for name in [
            "sample_orders",
            "orders_sample",
            "stg_orders_sampled",
            "OrdersSample10",
            "samples_orders",
        ] {
            assert!(is_named_sample(name), "{name}");
        }
        for name in [
            "blood_samples",
            "stg_lab__blood_samples",
            "samples",
            "sampler_runs",
            "resampled_prices",
        ] {
            assert!(!is_named_sample(name), "{name}");
        }
    }

    #[test]
    fn sources_and_folders_may_use_the_plural() {
        for name in ["sample_erp", "samples", "dev_samples"] {
            assert!(is_named_sample_group(name), "{name}");
        }
        assert!(!is_named_sample_group("samplers"));
    }
}
