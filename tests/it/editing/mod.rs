//! The user's files are safe: edits keep to their span, apply whole or not at all, spare hand edits and can be undone.

mod calls;
mod hand_edits;
mod interruptions;
mod kept_files;
#[cfg(unix)]
mod limits;
mod patches;
mod properties;
mod resync;
mod settings;

use std::collections::BTreeMap;

use crate::support::{Outcome, Run, Scratch};

const SOURCES: &str = "\
sources:
  - name: erp
    tables:
      - name: orders
      - name: lines
";
const ORDERS: &str = "select * from {{ source('erp', 'orders') }}\n";
const LINES: &str = "select * from {{ source('erp', 'lines') }}\n";
const SAMPLE: &str = "models/samples/erp/sample_erp__orders.sql";
const SAMPLE_SOURCES: &str = "models/samples/sample_source.yml";
const MACROS: &str = "macros/thimble.sql";

type Tree = BTreeMap<String, Vec<u8>>;

/// A project that reads `erp.orders`, with `files` on top.
fn shop(files: &[(&str, &str)]) -> Scratch {
    Scratch::new(
        &[
            &[
                ("models/sources.yml", SOURCES),
                ("models/orders.sql", ORDERS),
            ],
            files,
        ]
        .concat(),
    )
}

/// A [`shop`] after `init`, and its files from before.
#[track_caller]
fn initialised(files: &[(&str, &str)]) -> (Scratch, Tree) {
    let project = shop(files);
    let before = project.tree();
    project.thimble(&["init"]).ok();
    (project, before)
}

#[track_caller]
fn assert_settled(project: &Scratch) {
    project.thimble(&["check"]).ok();
    project.thimble(&["sync"]).ok().says("Nothing to change");
}

#[track_caller]
fn assert_removes_to(project: &Scratch, original: &Tree) {
    project.thimble(&["remove"]).ok();
    assert_tree(project, original);
}

#[track_caller]
fn assert_tree(project: &Scratch, expected: &Tree) {
    let actual = project.tree();
    if let Some(path) = differences(expected, &actual).first() {
        let text = |tree: &Tree| {
            tree.get(path)
                .map(|bytes| String::from_utf8_lossy(bytes).into_owned())
        };
        assert_eq!(text(&actual), text(expected), "{path} differs");
    }
}

/// The paths that two trees do not have alike.
fn differences(a: &Tree, b: &Tree) -> Vec<String> {
    let mut paths: Vec<_> = a
        .keys()
        .chain(b.keys())
        .filter(|path| a.get(*path) != b.get(*path))
        .cloned()
        .collect();
    paths.sort();
    paths.dedup();
    paths
}

/// Runs `sync`, and gives what it said and the paths that it changed.
#[track_caller]
fn synced(project: &Scratch) -> (Outcome, Vec<String>) {
    let before = project.tree();
    let outcome = project.thimble(&["sync"]).ok();
    assert_settled(project);
    (outcome, differences(&before, &project.tree()))
}

fn append(project: &Scratch, path: &str, text: &str) {
    project.write(path, project.read(path) + text);
}

fn git(project: &Scratch, arguments: &[&str]) -> Outcome {
    let settings = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "init.defaultBranch=main",
    ];
    project.command("git").args(settings).args(arguments).run()
}

#[track_caller]
fn commit(project: &Scratch) {
    git(project, &["add", "--all"]).ok();
    git(project, &["commit", "--message", "work"]).ok();
}

/// The names that `dbt ls` prints on `target`, sorted.
#[track_caller]
fn listed(project: &Scratch, target: &str, arguments: &[&str]) -> Vec<String> {
    let outcome = project
        .dbt(
            &[
                &["ls", "--quiet", "--output", "name", "--target", target],
                arguments,
            ]
            .concat(),
        )
        .ok();
    let mut names: Vec<_> = outcome.stdout.lines().map(str::to_owned).collect();
    names.sort();
    names
}
