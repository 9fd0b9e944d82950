//! What somebody changed in a generated file is never lost without `--force`.

use super::*;

/// `sync`, `check` and `remove` all stop at the edit, and `--force` discards it.
#[track_caller]
fn assert_kept(path: &str, edit: impl Fn(&str) -> String) {
    for command in ["sync", "remove"] {
        let (project, original) = initialised(&[]);
        let generated = project.tree();
        project.write(path, edit(&project.read(path)));
        let edited = project.tree();
        project.thimble(&["check"]).fails(1).says(path);
        project
            .thimble(&[command])
            .fails(1)
            .says(path)
            .says("edited by hand")
            .says("--force");
        assert_tree(&project, &edited);
        project.thimble(&[command, "--force"]).ok();
        assert_tree(
            &project,
            if command == "sync" {
                &generated
            } else {
                &original
            },
        );
    }
}

#[test]
fn edits_to_generated_files_are_kept() {
    for path in [
        SAMPLE,
        SAMPLE_SOURCES,
        MACROS,
        "tests/thimble/thimble_erp.sql",
    ] {
        assert_kept(path, |text| format!("{text}# mine\n"));
        assert_kept(path, |_| "# all mine\n".into());
        assert_kept(path, |text| text.split_once('\n').unwrap().1.into());
    }
}

#[test]
fn edits_to_our_entries_are_kept() {
    assert_kept("dbt_project.yml", |text| {
        text.replace("+materialized: table", "+materialized: view")
    });
    assert_kept("dbt_project.yml", |text| {
        text.replace("[thimble]", "[mine]")
    });
    assert_kept("dbt_project.yml", |text| {
        text.replace("[thimble]", "[thimble]\n      +schema: mine")
    });
    assert_kept("dbt_project.yml", |text| {
        text.replace("guard() }}", "guard() }} select 1")
    });
    assert_kept("selectors.yml", |text| {
        text.replace("tag:thimble", "tag:mine")
    });
}

#[test]
fn the_message_shows_the_edit_and_the_way_to_keep_it_works() {
    let (project, _) = initialised(&[]);
    append(&project, SAMPLE, "limit 77\n");
    let edited = project.read(SAMPLE);
    project
        .thimble(&["sync"])
        .fails(1)
        .says("+ limit 77")
        .says("hand_written: true");
    append(
        &project,
        "thimble.yml",
        "tables:\n  erp.orders: {hand_written: true}\n",
    );
    synced(&project);
    project.thimble(&["remove"]).fails(1).says(SAMPLE);
    assert_eq!(project.read(SAMPLE), edited);
}

#[test]
fn an_edited_sample_that_is_no_longer_needed_is_kept() {
    let (project, _) = initialised(&[]);
    append(&project, SAMPLE, "limit 77\n");
    project.remove("models/orders.sql");
    project.thimble(&["sync"]).fails(1).says("would be deleted");
    assert!(project.exists(SAMPLE));
}

#[test]
fn a_merge_conflict_with_a_hand_edit_is_a_hand_edit() {
    assert_kept(SAMPLE, |text| {
        format!("{text}<<<<<<< HEAD\nlimit 1\n=======\nlimit 2\n>>>>>>> other\n")
    });
}

#[test]
fn the_right_text_under_an_old_seal_is_sealed_again() {
    let (project, _) = initialised(&[]);
    let old_header = project
        .read(SAMPLE_SOURCES)
        .lines()
        .next()
        .unwrap()
        .to_owned();
    project.write("models/lines.sql", LINES);
    synced(&project);
    let right = project.read(SAMPLE_SOURCES);
    project.replace(SAMPLE_SOURCES, right.lines().next().unwrap(), &old_header);
    synced(&project);
    assert_eq!(project.read(SAMPLE_SOURCES), right);
}

#[test]
fn a_file_of_the_users_own_under_one_of_our_names_is_never_touched() {
    let project = shop(&[(MACROS, "{% macro mine() %}{% endmacro %}\n")]);
    let before = project.tree();
    project
        .thimble(&["init", "--force"])
        .fails(2)
        .says("macros/thimble.sql is the project's own");
    project.thimble(&["remove", "--force"]).ok();
    assert_tree(&project, &before);
}
