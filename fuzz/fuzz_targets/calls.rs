#![no_main]

use std::sync::LazyLock;

use dbt_thimble::edit::unswitched;
use dbt_thimble::generate::{Engine, Spelling};
use dbt_thimble::jinja::calls::{self, ALIAS, CONDITION, Calls, Form, SWITCH};
use dbt_thimble::support::text::edited;
use dbt_thimble::warehouse::Warehouse;

static ENGINE: LazyLock<Engine> =
    LazyLock::new(|| Engine::new(Warehouse::for_adapter("duckdb").unwrap()));

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(calls) = calls::scan("a.sql".as_ref(), text) else {
        return;
    };
    let plain = unswitched(text, &calls).unwrap();
    let is_valid = || {
        dbt_thimble::jinja::settings::environment()
            .template_from_str(text)
            .is_ok()
    };
    if [SWITCH, CONDITION, ALIAS]
        .iter()
        .any(|name| text.contains(name))
        || !is_valid()
    {
        return;
    }
    assert_eq!(plain, text);
    let mut switched = plain;
    for (form, aliased) in [
        (Form::Inline, false),
        (Form::Macro, true),
        (Form::Inline, true),
        (Form::Macro, false),
    ] {
        switched = in_form(&switched, form, aliased);
        assert_eq!(in_form(&switched, form, aliased), switched);
        assert_eq!(
            unswitched(&switched, &scan(&switched)).unwrap(),
            text,
            "by way of {switched:?}"
        );
    }
});

fn scan(text: &str) -> Calls {
    calls::scan("a.sql".as_ref(), text).unwrap()
}

/// As in `sync`, a computed name takes the macro, and only a call that is all of its tag an alias.
fn in_form(text: &str, form: Form, aliased: bool) -> String {
    let spelling = |form, aliased| Spelling {
        form,
        aliased,
        source_prefix: "sample_",
        qualifier: "shop.",
    };
    let respell = |call: &calls::SourceCall| match call.source.is_some() && call.table.is_some() {
        true => ENGINE.respell(text, call, spelling(form, aliased && call.alone)),
        false => ENGINE.respell(text, call, spelling(Form::Macro, false)),
    };
    let edits: Vec<_> = scan(text).sources.iter().flat_map(respell).collect();
    edited(
        text,
        edits
            .iter()
            .map(|(span, text)| (span.clone(), text.as_str())),
    )
    .unwrap()
}
