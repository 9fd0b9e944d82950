//! Input at the limits works, and input past them is refused by name, within a cap on memory and time.

use super::*;

const MEGABYTE: usize = 1 << 20;

/// Runs with 2 GB of address space and ten minutes of processor time.
#[track_caller]
fn capped(project: &Scratch, arguments: &[&str]) -> Outcome {
    let script = "ulimit -v 2000000; ulimit -t 600; exec \"$0\" \"$@\"";
    project
        .command("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_dbt-thimble")])
        .args(arguments)
        .run()
}

#[track_caller]
fn assert_switched(project: &Scratch, model: &str) {
    capped(project, &["init"]).ok();
    assert!(
        project
            .read(model)
            .contains("source_or_sample('erp', 'orders')")
    );
}

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), inside.into(), close.repeat(depth)].concat()
}

#[test]
#[ignore = "slow"]
fn files_of_20_mb_work_and_larger_ones_are_refused() {
    let filled = |start: &str, line: &str| {
        format!(
            "{start}{}",
            line.repeat((20 * MEGABYTE - start.len()) / line.len())
        )
    };
    let words = "long text ".repeat(100);
    for (path, text) in [
        (
            "models/orders.sql",
            filled(ORDERS, &format!("union all select '{words}'\n")),
        ),
        (
            "models/sources.yml",
            filled(
                &format!("{SOURCES}        columns:\n"),
                &format!("          - {{name: a, description: {words}}}\n"),
            ),
        ),
    ] {
        let project = shop(&[(path, &text)]);
        assert_switched(&project, "models/orders.sql");
        append(&project, path, &"\n".repeat(2000));
        capped(&project, &["sync"])
            .fails(2)
            .says(path)
            .says("limit of 20 MB");
    }
}

fn deep_models(depth: usize) -> [String; 5] {
    let call = "source('erp', 'orders')";
    [
        nested("select * from (", ORDERS, ") t", depth),
        format!("{ORDERS}where {}", nested("(1 + ", "1", ")", depth)),
        nested("{% if true %}", ORDERS, "{% endif %}", depth),
        format!("select * from {{{{ {} }}}}", nested("(", call, ")", depth)),
        format!(
            "select * from {{{{ {call}{} }}}}",
            " ~ '' | trim".repeat(depth)
        ),
    ]
}

fn deep_yaml(depth: usize) -> [String; 3] {
    [
        nested("[", "1", "]", depth),
        nested("{a: ", "1", "}", depth),
        format!("\n{}1", "- ".repeat(depth)),
    ]
}

#[test]
fn nesting_of_200_works() {
    for model in deep_models(200) {
        assert_switched(&shop(&[("models/orders.sql", &model)]), "models/orders.sql");
    }
    for value in deep_yaml(200) {
        let vars = format!(
            "name: shop\nprofile: shop\nvars:\n deep: {}\n",
            value.replace('\n', "\n  ")
        );
        let project = shop(&[
            ("dbt_project.yml", &vars),
            ("models/deep.yml", &format!("deep: {value}")),
        ]);
        let before = project.tree();
        assert_switched(&project, "models/orders.sql");
        assert_removes_to(&project, &before);
    }
}

#[test]
fn a_model_that_cannot_be_analysed_is_switched_and_listed() {
    let project = shop(&[("models/odd.sql", &format!("{ORDERS} ) what ever ("))]);
    assert_switched(&project, "models/odd.sql");
    project
        .thimble(&["plan"])
        .ok()
        .says("Unchecked")
        .says("models/odd.sql");
}

#[test]
#[ignore = "slow"]
fn far_deeper_nesting_is_refused_or_unchecked() {
    let calls = format!("{{{{ {} }}}}", nested("ref(", "'a'", ")", 100_000));
    for model in deep_models(100_000).into_iter().chain([calls]) {
        let project = shop(&[("models/deep.sql", &model)]);
        let outcome = capped(&project, &["plan"]);
        assert!(
            [0, 2].contains(&outcome.code) && outcome.contains("models/deep.sql"),
            "{}\n{outcome}",
            &model[..60]
        );
    }
    for value in deep_yaml(100_000) {
        let outcome = capped(
            &shop(&[("models/deep.yml", &format!("deep: {value}"))]),
            &["init"],
        );
        assert!(
            outcome.code == 0 || (outcome.code == 2 && outcome.contains("models/deep.yml")),
            "{outcome}"
        );
    }
}

#[test]
fn an_alias_bomb_is_refused() {
    let levels = |level: fn(usize) -> String| (1..40).map(level).collect::<String>();
    let bombs = [
        format!(
            "a0: &a0 [x]\n{}",
            levels(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1))
        ),
        format!(
            "a0: &a0 {{x: 1}}\n{}",
            levels(|n| format!("a{n}: &a{n} {{<<: [*a{0}, *a{0}, *a{0}]}}\n", n - 1))
        ),
        format!(
            "a: &a {}\nb: [{}]\n",
            "x".repeat(MEGABYTE),
            "*a, ".repeat(10_000)
        ),
        "a: &a [*a, *a]\n".into(),
    ];
    for (bomb, path) in bombs.iter().zip([
        "models/bomb.yml",
        "dbt_project.yml",
        "thimble.yml",
        "selectors.yml",
    ]) {
        capped(&shop(&[(path, bomb)]), &["init"])
            .fails(2)
            .says(path)
            .says("aliases");
    }
}

#[test]
fn a_macro_that_never_ends_is_named() {
    for body in [
        "{{ spin() }}{{ spin() }}",
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% set ns = namespace(text='x') %}{% for a in range(99) %}{% set ns.text = ns.text ~ ns.text %}{% endfor %}",
    ] {
        let spin = format!("{{% macro spin() %}}{body}{{% endmacro %}}");
        let project = shop(&[
            ("macros/spin.sql", &spin),
            ("models/spin.sql", &format!("{{{{ spin() }}}}{ORDERS}")),
        ]);
        capped(&project, &["init"])
            .fails(2)
            .says("error[limit]")
            .says("models/spin.sql");
    }
}

#[test]
#[ignore = "slow"]
fn a_file_with_100_000_calls_is_switched() {
    let text = vec![ORDERS; 100_000].join("union all\n");
    let project = shop(&[("models/orders.sql", &text)]);
    let before = project.tree();
    let diff = capped(&project, &["init", "--dry-run"]).ok().stdout;
    assert_eq!(
        diff.matches("\n+select * from {{ source_or_sample(")
            .count(),
        100_000
    );
    assert_switched(&project, "models/orders.sql");
    capped(&project, &["remove"]).ok();
    assert!(project.tree() == before);
}

#[test]
#[ignore = "slow"]
fn a_project_of_50_000_models_works_and_three_times_the_files_are_refused() {
    let project = shop(&[]);
    for index in 1..50_000 {
        let text = if index % 100 == 0 {
            ORDERS.into()
        } else {
            format!("select * from {{{{ ref('m{}') }}}}", index - 1)
        };
        project.write(
            &format!("models/{}/m{index}.sql", index / 1000),
            if index == 1 { ORDERS } else { &text },
        );
    }
    assert_switched(&project, "models/49/m49900.sql");
    for index in 0..100_000 {
        let model = project.path(&format!("models/{0}/m{0}999.sql", 1 + index % 49));
        std::fs::hard_link(&model, model.with_file_name(format!("copy{index}.sql"))).unwrap();
    }
    capped(&project, &["sync"])
        .fails(2)
        .says("models holds more than the limit of 150000 files");
}
