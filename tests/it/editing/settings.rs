//! Our entries in `dbt_project.yml` and `selectors.yml`, in every shape that those files take.

use super::*;

const PROJECT_FILE: &str = "dbt_project.yml";
const SELECTORS: &str = "selectors.yml";

/// What follows `name` and `profile`. Those that configure models make them tables.
const SHAPES: [&str; 24] = [
    "",
    "models:",
    "models: # none yet\n\n# models: see the docs\n",
    "models: {}\n# models: see the docs\n",
    "models: ~\non-run-start: []\n# on-run-start: later\n",
    "models:\n  shop:\n",
    "models:\n    shop:\n        # how\n        +materialized: table # why\n\n# the end",
    "models: {shop: {+materialized: table}}\n",
    "\"models\":\n  'shop':\n    \"+materialized\": table\n",
    "models:\n  +materialized: table\nvars: {owner: \"Zoë 🧵\"}\n",
    "vars: {owner: \"Zoë 🧵\", base: &base {+materialized: table}}\nmodels:\n  shop:\n    <<: *base\n",
    "vars:\n  base: &base\n    +materialized: table\nmodels:\n  shop: *base\n",
    "models:\n  shop: &base\n    +materialized: table\nvars:\n  base: *base\n",
    "models:\n  shop: &base {+materialized: table}\nvars:\n  base: *base\n",
    "models:\n  shop:\n    +materialized: view\nmodels:\n  shop:\n    +materialized: table\n",
    "query-comment: |\n  by hand",
    "vars: {a: 1}\n...\n",
    "on-run-start: select 1\n",
    "on-run-start: \"select 1\" # first\nvars: {a: 1}\n",
    "on-run-start: |\n  select\n    1\n",
    "on-run-start:\n- select 1\n# - select 2\n",
    "on-run-start: [\"select 1\",\n  ]\n",
    "on-run-end: &hook select 1\non-run-start: *hook\n",
    "on-run-start:\n  - >\n    select 1",
];

fn whole_files() -> Vec<String> {
    let others = [
        "---\n# Ours\nname: shop\nprofile: shop\n",
        "\u{feff}name: shop\r\nprofile: shop\r\nmodels:\n  shop:\r\n    +materialized: table\n",
        "{name: shop, profile: shop}\n",
        "{\"name\": \"shop\", \"profile\": \"shop\", \"on-run-start\": \"select 1\", \"models\": null}",
        "---\n  name: shop\n  profile: shop\n",
    ];
    SHAPES
        .iter()
        .map(|shape| format!("name: shop\nprofile: shop\n{shape}"))
        .chain(others.map(String::from))
        .collect()
}

#[test]
#[ignore = "slow"]
fn every_shape_of_project_file_settles_and_comes_back() {
    for text in whole_files()
        .iter()
        .flat_map(|text| [text.clone(), text.replace('\r', "").replace('\n', "\r\n")])
    {
        let (project, before) = initialised(&[(PROJECT_FILE, &text)]);
        assert_settled(&project);
        assert_removes_to(&project, &before);
    }
}

#[test]
fn a_lone_carriage_return_ends_a_line() {
    for text in [
        "name: shop\rprofile: shop\rmodels:\r  shop:\r    +tags: a\r",
        "name: shop\nprofile: shop\ron-run-start: |\n  select 1\n",
    ] {
        let (project, before) = initialised(&[(PROJECT_FILE, text)]);
        assert_settled(&project);
        assert_removes_to(&project, &before);
    }
}

#[test]
#[ignore = "needs an engine"]
fn the_gate_and_the_guard_land_where_dbt_reads_them() {
    // dbt's own loader is quick enough for every shape; the next test runs dbt on the hardest.
    let project = shop(&[]);
    let texts = whole_files();
    for (index, text) in texts.iter().enumerate() {
        let (edited, _) = initialised(&[(PROJECT_FILE, text)]);
        project.write(&format!("{index}.before"), text);
        project.write(&format!("{index}.after"), edited.read(PROJECT_FILE));
    }
    let script = "import json, sys\nfrom dbt.clients.yaml_helper import load_yaml_text as load\n\
        print(json.dumps([[load(open(f'{i}.{side}', encoding='utf-8').read().strip()) \
        for side in ('before', 'after')] for i in range(int(sys.argv[1]))]))";
    let mut python = project.command(crate::support::engine("core", "python"));
    let loaded = python
        .args(["-c", script, &texts.len().to_string()])
        .run()
        .ok()
        .json();
    for (text, pair) in texts.iter().zip(loaded.as_array().unwrap()) {
        let (before, after) = (&pair[0], &pair[1]);
        assert_eq!(
            after["models"]["shop"]["samples"]["+tags"][0], "thimble",
            "{text}"
        );
        assert_eq!(
            after["models"]["shop"]["+materialized"], before["models"]["shop"]["+materialized"],
            "{text}"
        );
        assert_eq!(after["vars"], before["vars"], "{text}");
        let hooks = after["on-run-start"].as_array().unwrap();
        assert!(hooks.contains(&"{{ thimble_guard() }}".into()), "{text}");
        assert_eq!(
            hooks.len(),
            1 + usize::from(before["on-run-start"].to_string().contains("select")),
            "{text}"
        );
    }
}

#[test]
#[ignore = "needs an engine"]
fn dbt_enables_samples_on_the_sample_target_alone() {
    let text = "name: shop\nprofile: shop\non-run-start: select 1\nmodels: {}\n\
        models:\n  shop: &base\n    +materialized: table\nvars:\n  base: *base\n";
    let (project, _) = initialised(&[(PROJECT_FILE, text)]);
    assert_eq!(
        listed(&project, "sample", &["--resource-type", "model"]),
        ["sample_erp__orders"]
    );
    assert_eq!(
        listed(&project, "prod", &["--resource-type", "model"]),
        ["orders"]
    );
}

#[test]
fn a_list_of_hooks_that_an_alias_shares_is_refused_with_the_way_out() {
    let text = "name: shop\nprofile: shop\non-run-end: &hooks [select 1]\non-run-start: *hooks\n";
    let project = shop(&[(PROJECT_FILE, text)]);
    let before = project.tree();
    project
        .thimble(&["init"])
        .fails(2)
        .says("dbt_project.yml:4")
        .says("without anchors and aliases");
    assert_tree(&project, &before);
}

#[test]
#[ignore = "needs an engine"]
fn an_own_default_selector_yields_on_the_sample_target_only() {
    let definition = "definition: 'fqn:orders'";
    for text in [
        format!("selectors:\n- name: mine\n  default: true # always\n  {definition}\n"),
        format!(
            "selectors:\n  - name: mine\n    default: >\n      {{{{ (target.name != 'ci') | as_bool }}}}\n    {definition}\n"
        ),
        format!("selectors: [{{name: mine, default: yes, {definition}}}]"),
    ] {
        let (project, before) =
            initialised(&[(SELECTORS, &text), ("models/lines.sql", "select 1 as id")]);
        assert_settled(&project);
        assert_eq!(
            listed(&project, "sample", &["--resource-type", "model"]),
            ["sample_erp__orders"],
            "{text}"
        );
        assert_eq!(
            listed(&project, "prod", &["--resource-type", "model"]),
            ["orders"],
            "{text}"
        );
        assert_removes_to(&project, &before);
    }
}

#[test]
fn an_own_default_comes_back_after_a_formatter_a_rename_and_a_new_sample_target() {
    let text = "selectors:\n  - name: mine\n    default: true\n    definition: fqn:orders\n";
    let (project, _) = initialised(&[(SELECTORS, text)]);
    let ours = "\"{{ (target.name != 'sample') | as_bool }}\"";
    project.replace(
        SELECTORS,
        ours,
        "'{{ (target.name != ''sample'') | as_bool }}'",
    );
    assert_settled(&project);
    project.replace(SELECTORS, "name: mine", "name: daily");
    append(&project, "thimble.yml", "sample_target: small\n");
    synced(&project);
    assert!(
        project
            .read(SELECTORS)
            .contains(&ours.replace("sample", "small"))
    );
    project.thimble(&["remove"]).ok();
    assert_eq!(project.read(SELECTORS), text.replace("mine", "daily"));
}

#[test]
fn what_the_user_adds_beside_our_entries_stays() {
    let (project, _) = initialised(&[]);
    let (config, hook) = (
        "    orders:\n      +materialized: table\n",
        "  - select 1\n",
    );
    let selector = "  - name: mine\n    default: true\n    definition: fqn:orders\n";
    project.replace(
        PROJECT_FILE,
        "    samples:",
        &format!("{config}    samples:"),
    );
    append(&project, PROJECT_FILE, hook);
    append(&project, SELECTORS, selector);
    assert_eq!(synced(&project).1, [".thimble/state.json", SELECTORS]);
    project.thimble(&["remove"]).ok();
    let expected =
        format!("name: shop\nprofile: shop\n\nmodels:\n  shop:\n{config}\non-run-start:\n{hook}");
    assert_eq!(project.read(PROJECT_FILE), expected);
    assert!(
        project
            .read(SELECTORS)
            .ends_with(&format!("\nselectors:\n{selector}"))
    );
}

#[test]
fn a_second_key_of_the_users_own_takes_our_entries_in() {
    let own = "on-run-start:\n  - select 1\nmodels:\n  shop:\n    +materialized: table\n";
    for is_above in [true, false] {
        let (project, _) = initialised(&[]);
        match is_above {
            true => project.replace(
                PROJECT_FILE,
                "profile: shop\n",
                &format!("profile: shop\n{own}"),
            ),
            false => append(&project, PROJECT_FILE, own),
        }
        project.thimble(&["check"]).fails(1).says(PROJECT_FILE);
        synced(&project);
        let text = project.read(PROJECT_FILE);
        assert_eq!(
            [
                text.matches("on-run-start").count(),
                text.matches("models:").count()
            ],
            [1, 1],
            "{text}"
        );
        project.thimble(&["remove"]).ok();
        assert_eq!(
            project.read(PROJECT_FILE),
            format!("name: shop\nprofile: shop\n{own}")
        );
    }
}

#[test]
fn a_formatter_causes_no_drift_and_remove_leaves_nothing() {
    let (project, before) = initialised(&[]);
    for path in [PROJECT_FILE, SAMPLE_SOURCES, ".thimble/state.json"] {
        let widened = |line: &str| {
            let indent = line.len() - line.trim_start().len();
            format!(
                "{}{}\n",
                " ".repeat(indent),
                line.replace("- name", "-   name")
            )
        };
        project.write(
            path,
            project.read(path).lines().map(widened).collect::<String>(),
        );
    }
    project.replace(
        PROJECT_FILE,
        "\"{{ thimble_guard() }}\"",
        "'{{ thimble_guard() }}'",
    );
    project.write(
        SELECTORS,
        format!("---\n{}", project.read(SELECTORS).replace("\n  ", "\n")),
    );
    assert_settled(&project);
    project.write("models/lines.sql", LINES);
    append(
        &project,
        "thimble.yml",
        "sample_config: {labels: {team: data}}\n",
    );
    synced(&project);
    project.remove("models/lines.sql");
    assert_removes_to(&project, &before);
}

#[test]
fn the_gate_follows_a_renamed_project() {
    for renames_key in [false, true] {
        let (project, _) = initialised(&[]);
        project.replace(PROJECT_FILE, "name: shop", "name: store");
        if renames_key {
            project.replace(PROJECT_FILE, "  shop:", "  store:");
        }
        project.thimble(&["check"]).fails(1);
        synced(&project);
        assert!(!project.read(PROJECT_FILE).contains("  shop:") && project.exists(SAMPLE));
        project.thimble(&["remove"]).ok();
        assert_eq!(project.read(PROJECT_FILE), "name: store\nprofile: shop\n");
    }
}

#[test]
fn a_lost_record_is_made_again() {
    let (project, before) = initialised(&[]);
    project.remove(".thimble");
    project.thimble(&["check"]).fails(1).says("state.json");
    project
        .thimble(&["remove"])
        .fails(1)
        .says("may have been edited by hand");
    assert_eq!(synced(&project).1, [".thimble/state.json"]);
    assert_removes_to(&project, &before);
}

#[test]
fn a_record_in_conflict_is_resolved_and_a_damaged_one_is_named() {
    const STATE: &str = ".thimble/state.json";
    let (project, before) = initialised(&[]);
    let record = project.read(STATE);
    let line = record
        .lines()
        .find(|line| line.contains("\"value\""))
        .unwrap();
    project.replace(
        STATE,
        line,
        "<<<<<<< HEAD\n\"value\": \"a\",\n=======\n\"value\": \"b\",\n>>>>>>> other",
    );
    synced(&project);
    assert_eq!(project.read(STATE), record);
    project.write(STATE, &record[..50]);
    project
        .thimble(&["sync"])
        .fails(2)
        .says(STATE)
        .says("restore it from git");
    project.write(STATE, record);
    assert_removes_to(&project, &before);
}

#[test]
#[ignore = "needs an engine"]
fn own_models_in_the_samples_folder_are_never_gated() {
    let own = ("models/samples/mine.sql", "select 1 as id\n");
    let (from_the_start, before) = initialised(&[own]);
    let (later, _) = initialised(&[]);
    later.write(own.0, own.1);
    later.thimble(&["check"]).fails(1);
    synced(&later).0.never_says("unused");
    assert_tree(&later, &from_the_start.tree());
    assert_eq!(
        listed(&later, "prod", &["--resource-type", "model"]),
        ["mine", "orders"]
    );
    assert_removes_to(&later, &before);
}
