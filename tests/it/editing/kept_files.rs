//! Line ends, encodings, links, modes, and the places in which dbt looks for files.

#[cfg(unix)]
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

#[test]
fn every_byte_outside_the_edit_is_kept() {
    let text =
        "\u{feff}-- Zoë 🧵\r\nselect\t*\nfrom\t{{\u{a0}source('erp',\r\n'orders') }}  \r\n\r-- end";
    let (project, before) = initialised(&[("models/orders.sql", text)]);
    assert_eq!(
        project.read("models/orders.sql"),
        text.replace("source(", "source_or_sample(")
    );
    assert_settled(&project);
    assert_removes_to(&project, &before);
}

#[test]
fn a_checkout_with_autocrlf_is_no_drift_and_new_lines_follow_it() {
    let project = shop(&[("selectors.yml", "selectors: []\n")]);
    let crlf = |bytes| {
        String::from_utf8(bytes)
            .unwrap()
            .replace('\n', "\r\n")
            .into_bytes()
    };
    let before = project
        .tree()
        .into_iter()
        .map(|(path, bytes)| (path, crlf(bytes)))
        .collect();
    project.thimble(&["init"]).ok();
    git(&project, &["init"]).ok();
    commit(&project);
    project.tree().keys().for_each(|path| project.remove(path));
    git(
        &project,
        &["-c", "core.autocrlf=true", "checkout", "--", "."],
    )
    .ok();
    assert_settled(&project);

    append(
        &project,
        "thimble.yml",
        "percent: 5\r\nsample_config: {labels: {team: data}}\r\n",
    );
    for path in synced(&project).1 {
        assert!(
            !project.read(&path).replace("\r\n", "").contains('\n'),
            "{path} has mixed line ends"
        );
    }
    assert_removes_to(&project, &before);
}

#[test]
#[ignore = "needs an engine"]
fn the_sources_are_those_that_dbt_finds() {
    let source = |name: &str, more: &str| {
        format!("sources:\n  - name: {name}\n    tables: [{{name: t{more}}}]\n")
    };
    let settings = "name: shop\nprofile: shop\nmodel-paths: [./transform/, more]\npackages-install-path: vendor\n";
    let project = Scratch::new(&[
        ("dbt_project.yml", settings),
        (".dbtignore", "**/old/\n*.draft.yml\n!kept.draft.yml\n"),
        ("transform/deep/er/anything.yaml", &source("ending", "")),
        ("more/Upper.YML", &source("upper", "")),
        (
            "more/yes.yml",
            &source("enabled", ", config: {enabled: yes}"),
        ),
        (
            "more/no.yml",
            &source("disabled", ", config: {enabled: no}"),
        ),
        ("more/empty.yml", ""),
        ("more/comments.yml", "# nothing\n"),
        ("more/.hidden.yml", &source("hidden", "")),
        ("more/.folder/a.yml", &source("in_hidden_folder", "")),
        ("more/old/a.yml", &source("ignored", "")),
        ("more/a.draft.yml", "{ broken"),
        ("more/kept.draft.yml", &source("kept", "")),
        ("models/a.yml", &source("not_listed", "")),
        ("seeds/a.yml", &source("in_seeds", "")),
        ("macros/a.yml", &source("in_macros", "")),
        ("vendor/tools/dbt_project.yml", "name: tools\n"),
        ("vendor/tools/models/a.yml", &source("installed", "")),
        ("dbt_packages/stale/dbt_project.yml", "name: stale\n"),
        ("dbt_packages/stale/models/a.yml", &source("stale", "")),
    ]);
    let snapshot = dbt_thimble::project::files::Snapshot::read(&project.root).unwrap();
    let found =
        dbt_thimble::project::Project::load(&snapshot, &Default::default(), |_| false).unwrap();
    let ids: Vec<_> = found.tables.iter().map(|table| table.id()).collect();
    assert_eq!(ids, listed(&project, "dev", &["--resource-type", "source"]));
    assert_eq!(ids.len(), 8);

    project.write("more/a.sql", "select * from {{ source('ending', 't') }}");
    project.thimble(&["init"]).ok();
    assert!(project.exists("transform/samples/ending/sample_ending__t.sql"));
}

#[test]
fn what_follows_an_alias_has_its_own_line() {
    let text = "a: &a [1]\nb: *a # note\n\nc:\n  - *a\n  - é\nd: [*a,\n  x]\n";
    let root = dbt_thimble::support::yaml::parse("a.yml".as_ref(), text).unwrap();
    let marks = [
        root.entry("c").unwrap().key,
        root["c"].items()[1].mark,
        root["d"].items()[1].mark,
    ];
    let found = marks.map(|mark| (mark.line, text[mark.offset..].chars().next().unwrap()));
    assert_eq!(found, [(4, 'c'), (6, 'é'), (8, 'x')]);
}

#[test]
#[cfg(unix)]
fn links_and_modes_survive() {
    let project = shop(&[("shared/lines.sql", LINES), ("models/locked.sql", ORDERS)]);
    let mode = |path: &str| {
        fs::metadata(project.path(path))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    let modes = [
        ("models/orders.sql", 0o755),
        ("models/locked.sql", 0o444),
        ("dbt_project.yml", 0o600),
    ];
    for (path, mode) in modes {
        fs::set_permissions(project.path(path), fs::Permissions::from_mode(mode)).unwrap();
    }
    let links = [
        ("../shared/lines.sql", "models/a.sql"),
        ("a.sql", "models/b.sql"),
        ("..", "models/loop"),
    ];
    links
        .iter()
        .for_each(|(target, link)| symlink(target, project.path(link)).unwrap());
    let before = project.tree();
    project.thimble(&["init"]).ok();
    assert_eq!(
        project.read("shared/lines.sql"),
        LINES.replace("source", "source_or_sample")
    );
    assert!(
        project
            .read("models/locked.sql")
            .contains("source_or_sample")
    );
    assert_settled(&project);
    assert_removes_to(&project, &before);
    assert!(
        links
            .iter()
            .all(|(_, link)| project.path(link).is_symlink())
    );
    assert!(modes.iter().all(|&(path, expected)| mode(path) == expected));
}

#[test]
#[cfg(unix)]
fn a_linked_model_folder_is_edited_in_place() {
    let project = Scratch::new(&[("real/sources.yml", SOURCES), ("real/orders.sql", ORDERS)]);
    symlink("real", project.path("models")).unwrap();
    let before = project.tree();
    project.thimble(&["init"]).ok();
    assert!(project.exists("real/samples/sample_source.yml"));
    assert_settled(&project);
    assert_removes_to(&project, &before);
}

#[test]
#[cfg(unix)]
fn nothing_is_written_outside_the_project_or_in_a_package() {
    let packaged = "dbt_packages/tools/templates/lines.sql";
    let project = shop(&[
        ("dbt_packages/tools/dbt_project.yml", "name: tools\n"),
        (packaged, LINES),
    ]);
    let outside = project.home.join("elsewhere");
    fs::create_dir(&outside)
        .and_then(|()| fs::write(outside.join("a.sql"), LINES))
        .unwrap();
    symlink(outside.join("a.sql"), project.path("models/a.sql")).unwrap();
    symlink(project.path(packaged), project.path("models/b.sql")).unwrap();
    symlink(&outside, project.path("macros")).unwrap();
    project
        .thimble(&["init"])
        .fails(2)
        .says("macros lies outside the project");

    fs::remove_file(project.path("macros")).unwrap();
    project.thimble(&["init"]).ok();
    assert_settled(&project);
    assert_eq!(
        [project.read("models/a.sql"), project.read("models/b.sql")],
        [LINES, LINES]
    );
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
}

#[test]
fn a_broken_file_is_named_and_nothing_is_written() {
    let cases: [(&str, &[u8], &str); 7] = [
        ("models/a.sql", b"select 1\n-- Zo\xeb\n", "models/a.sql:2"),
        ("models/a.yml", b"\xff\xfev\0", "not UTF-8"),
        (
            "models/a.yml",
            b"models:\n  - name: a\n\tdescription: b\n",
            "models/a.yml:3",
        ),
        (
            "models/a.sql",
            b"select 1\nfrom {{ source('erp', 'orders' }}\n",
            "models/a.sql:2",
        ),
        (
            "models/a.sql",
            b"select 1\n\n{% if true %}\n",
            "models/a.sql:3",
        ),
        (
            "macros/a.sql",
            b"{% macro a() %}\n{{ 'open }}\n{% endmacro %}",
            "macros/a.sql:2",
        ),
        (
            "selectors.yml",
            b"selectors:\n  - name: [\n",
            "selectors.yml",
        ),
    ];
    for (path, bytes, message) in cases {
        let project = shop(&[]);
        project.write(path, bytes);
        let before = project.tree();
        project.thimble(&["init"]).fails(2).says(message);
        assert_tree(&project, &before);
    }
}
