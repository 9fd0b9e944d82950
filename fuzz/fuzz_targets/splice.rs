#![no_main]

use dbt_thimble::edit::splice::{Document, Spot};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(mut document) = Document::new("dbt_project.yml", text.to_owned()) else {
        return;
    };
    let defaults = document
        .own_defaults()
        .into_iter()
        .map(|spot| (spot, "\"{{ false }}\""));
    let ours = [
        (
            Spot::Gate {
                project: "shop".into(),
                folder: "samples".into(),
            },
            "samples: # ours\n  +tags: [thimble]\n",
        ),
        (Spot::Hook, "- \"{{ thimble_guard() }}\"\n"),
        (Spot::Selector, "- name: thimble_samples\n  default: true\n"),
    ];
    let mut placed = Vec::new();
    for (spot, snippet) in ours
        .into_iter()
        .filter(|(spot, _)| document.get(spot).is_none())
        .chain(defaults)
        .collect::<Vec<_>>()
    {
        if let Some(placement) = document.place(&spot, snippet) {
            assert_eq!(document.get(&spot), Some(spot.value_of(snippet)));
            placed.push((spot, placement));
        }
    }
    let edited = document.text.clone();
    for (spot, placement) in placed.iter().rev() {
        assert!(document.undo(spot, placement), "{spot} stays in {edited:?}");
    }
    // A value of several lines that an entry stood in for comes back with one kind of line end.
    let is_mixed = text.contains('\r') && text.matches('\r').count() != text.matches('\n').count();
    let comparable = |text: &str| {
        if is_mixed {
            text.replace('\r', "")
        } else {
            text.to_owned()
        }
    };
    assert_eq!(
        comparable(&document.text),
        comparable(text),
        "by way of {edited:?}"
    );
});
