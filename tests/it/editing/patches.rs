//! The diff of `--dry-run`, applied with `git apply`, gives what the command writes.

use super::*;

#[track_caller]
fn assert_patch_matches(project: &Scratch, command: &str) {
    let before = project.tree();
    let patch = project.thimble(&[command, "--dry-run"]).ok().stdout;
    assert_tree(project, &before);
    for is_monorepo in [false, true] {
        let copy = Scratch::copy_of(&project.root);
        git(&copy, &["init", if is_monorepo { ".." } else { "." }]).ok();
        std::fs::write(copy.home.join("patch"), &patch).unwrap();
        git(&copy, &["apply", copy.home.join("patch").as_str()]).ok();
        let written = Scratch::copy_of(&project.root);
        written.thimble(&[command]).ok();
        assert_tree(&copy, &written.tree());
    }
    project.thimble(&[command]).ok();
    assert!(project.tree() != before);
}

#[test]
fn the_diffs_of_init_sync_and_remove_apply() {
    let project = shop(&[
        ("dbt_project.yml", "\u{feff}name: shop\r\nprofile: shop"),
        (
            "models/crlf.sql",
            &format!("-- a\r\n\r\n{}\r\n-- b\r\n", ORDERS.trim()),
        ),
        ("models/no_newline.sql", ORDERS.trim()),
        (
            "models/lone_return.sql",
            &format!("-- a\r-- b\n{ORDERS}\n\n\n-- \x0c\x1b[1m end"),
        ),
        (
            "models/far_apart.sql",
            &format!("{ORDERS}{}union all {ORDERS}", "\n".repeat(20)),
        ),
        ("models/with space/Zoë 🧵.sql", ORDERS),
        ("models/\"quoted\" back\\slash/tab\t2020-01-01.sql", ORDERS),
    ]);
    assert_patch_matches(&project, "init");
    project.write("models/lines.sql", LINES);
    append(
        &project,
        "thimble.yml",
        "switch: inline\ntables:\n  erp.orders: {role: whole}\n",
    );
    assert_eq!(
        project.thimble(&["diff"]).ok().stdout,
        project.thimble(&["sync", "--dry-run"]).stdout
    );
    assert_patch_matches(&project, "sync");
    assert_patch_matches(&project, "remove");
}

#[test]
fn an_empty_file_is_filled() {
    assert_patch_matches(&shop(&[("thimble.yml", ""), ("selectors.yml", "")]), "init");
}
