//! The project changes: `check` names the drift, and `sync` mends it with the smallest diff.

use super::*;

const LINES_SAMPLE: &str = "models/samples/erp/sample_erp__lines.sql";
const TEST: &str = "tests/thimble/thimble_erp.sql";
const JOINED: &str = "select l.* from {{ source('erp', 'lines') }} l join {{ source('erp', 'orders') }} o on l.order_id = o.id\n";

#[test]
fn a_new_model_is_switched_and_nothing_else_changes() {
    let (project, _) = initialised(&[]);
    project.write("models/new.sql", format!("-- new\n{ORDERS}"));
    project
        .thimble(&["check"])
        .fails(1)
        .says("models/new.sql:2")
        .says("reads the real erp.orders");
    let (outcome, changed) = synced(&project);
    assert_eq!(changed, ["models/new.sql"]);
    outcome.never_says("Rebuild");
}

#[test]
fn a_new_table_gets_its_sample_and_the_macros_stay() {
    let (project, _) = initialised(&[]);
    project.write("models/lines.sql", LINES);
    project
        .thimble(&["check"])
        .fails(1)
        .says("the sample of erp.lines is missing");
    let (outcome, changed) = synced(&project);
    assert_eq!(
        changed,
        ["models/lines.sql", LINES_SAMPLE, SAMPLE_SOURCES, TEST]
    );
    outcome.says("dbt run --target sample --select sample_erp__lines+\n");
}

#[test]
fn a_renamed_table_leaves_only_its_warehouse_table_behind() {
    let notes = ("models/samples/erp/notes.md", "Mine.\n");
    let (project, _) = initialised(&[notes, ("tests/thimble/mine.sql", "select 1 where false\n")]);
    project.replace("models/sources.yml", "orders", "sales");
    project.replace("models/orders.sql", "'orders'", "'sales'");
    project
        .thimble(&["check"])
        .fails(1)
        .says(SAMPLE)
        .says("no longer needed")
        .says("erp.sales is missing");
    let (outcome, changed) = synced(&project);
    assert_eq!(
        changed,
        [
            SAMPLE,
            "models/samples/erp/sample_erp__sales.sql",
            SAMPLE_SOURCES,
            TEST
        ]
    );
    outcome
        .says("--select sample_erp__sales+")
        .says("now unused")
        .says("  sample_raw.sample_erp__orders\n");
}

#[test]
fn a_renamed_source_takes_its_folder_along() {
    let (project, _) = initialised(&[]);
    project.replace("models/sources.yml", "erp", "crm");
    project.replace("models/orders.sql", "erp", "crm");
    assert!(!synced(&project).1.contains(&MACROS.into()));
    assert!(
        project.exists("models/samples/crm/sample_crm__orders.sql")
            && !project.exists("models/samples/erp")
    );
}

#[test]
fn a_moved_model_or_sources_file_needs_no_rebuild() {
    let (project, _) = initialised(&[("models/joined.sql", JOINED)]);
    for name in ["joined.sql", "sources.yml"] {
        project.write(
            &format!("models/moved/{name}"),
            format!("\n\n{}", project.read(&format!("models/{name}"))),
        );
        project.remove(&format!("models/{name}"));
    }
    assert_settled(&project);
}

#[test]
fn a_join_that_comes_and_goes_changes_the_samples_it_ties() {
    let (project, _) = initialised(&[("models/lines.sql", LINES)]);
    let apart = project.tree();
    project.write("models/joined.sql", JOINED);
    project
        .thimble(&["check"])
        .fails(1)
        .says("the sample of erp.lines is out of date");
    synced(&project).0.says("sample_erp__lines+");
    assert!(
        project
            .read(LINES_SAMPLE)
            .contains("ref('sample_erp__orders')")
    );
    project.remove("models/joined.sql");
    synced(&project);
    assert_tree(&project, &apart);
}

#[test]
fn a_table_that_becomes_whole_is_switched_back() {
    let (project, _) = initialised(&[("models/lines.sql", LINES)]);
    append(
        &project,
        "thimble.yml",
        "tables:\n  erp.lines: {role: whole}\n",
    );
    project
        .thimble(&["check"])
        .fails(1)
        .says("erp.lines has no sample");
    let (outcome, changed) = synced(&project);
    assert_eq!(
        changed,
        ["models/lines.sql", LINES_SAMPLE, SAMPLE_SOURCES, TEST]
    );
    assert_eq!(project.read("models/lines.sql"), LINES);
    outcome
        .says("  sample_raw.sample_erp__lines\n")
        .never_says("Rebuild");
}

#[test]
#[ignore = "needs an engine"]
fn with_the_last_sample_the_gate_goes_and_dbt_has_no_warning() {
    let (project, before) = initialised(&[]);
    project.write("models/orders.sql", "select 1 as id\n");
    synced(&project);
    assert!(!project.exists("models/samples") && !project.exists("selectors.yml"));
    project.dbt(&["--warn-error", "parse"]).ok();
    project.write("models/orders.sql", ORDERS);
    synced(&project).0.says("Rebuild the samples");
    assert_removes_to(&project, &before);
}

#[test]
fn new_names_ask_for_a_full_rebuild() {
    let (project, _) = initialised(&[]);
    let naming = "{% macro generate_alias_name(custom, node) %}t_{{ node.name }}{% endmacro %}";
    project.write("macros/names.sql", naming);
    synced(&project)
        .0
        .says("Rebuild the samples")
        .says("  sample_raw.sample_erp__orders\n");
}

#[test]
fn a_new_schema_asks_for_a_full_rebuild() {
    let (project, _) = initialised(&[]);
    project.replace(
        "thimble.yml",
        "sample_schema: sample_raw",
        "sample_schema: small",
    );
    synced(&project)
        .0
        .says("Rebuild the samples")
        .says("  sample_raw.sample_erp__orders\n");
}

#[test]
fn one_sync_resolves_the_merge_of_two_branches_that_each_add_a_source() {
    let add_source = |project: &Scratch, name: &str| {
        project.write(&format!("models/{name}.yml"), SOURCES.replace("erp", name));
        project.write(&format!("models/{name}.sql"), ORDERS.replace("erp", name));
        project.thimble(&["sync"]).ok();
    };
    let (expected, _) = initialised(&[]);
    ["web", "wms"]
        .into_iter()
        .for_each(|name| add_source(&expected, name));
    for style in ["merge", "diff3"] {
        let (project, _) = initialised(&[]);
        git(&project, &["init"]).ok();
        commit(&project);
        for name in ["web", "wms"] {
            git(&project, &["checkout", "-b", name, "main"]).ok();
            add_source(&project, name);
            commit(&project);
        }
        git(
            &project,
            &[
                "-c",
                &format!("merge.conflictStyle={style}"),
                "merge",
                "web",
            ],
        )
        .fails(1);
        assert_eq!(
            git(&project, &["diff", "--name-only", "--diff-filter=U"])
                .stdout
                .trim(),
            SAMPLE_SOURCES
        );
        project.thimble(&["check"]).fails(1).says(SAMPLE_SOURCES);
        synced(&project);
        assert_tree(&project, &expected.tree());
    }
}

#[test]
fn remove_keeps_what_the_user_changed_since() {
    let (project, mut expected) = initialised(&[]);
    append(&project, "models/orders.sql", "where id > 0\n");
    project.write(
        "models/lines.sql",
        LINES.replace("source", "source_or_sample"),
    );
    project.replace(
        "dbt_project.yml",
        "profile: shop\n",
        "profile: shop\nvars: {a: 1}\n",
    );
    append(&project, "thimble.yml", "no longer: [valid");
    expected.insert(
        "models/orders.sql".into(),
        format!("{ORDERS}where id > 0\n").into(),
    );
    expected.insert("models/lines.sql".into(), LINES.into());
    expected.insert(
        "dbt_project.yml".into(),
        "name: shop\nprofile: shop\nvars: {a: 1}\n".into(),
    );
    assert_removes_to(&project, &expected);
    assert!(
        ["models/samples", "macros", "tests", ".thimble"]
            .iter()
            .all(|folder| !project.exists(folder))
    );
}
