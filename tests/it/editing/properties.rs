//! For generated YAML and Jinja: bytes outside the edit survive, `sync` settles, and `remove` undoes it.

use dbt_thimble::analysis::Analysis;
use dbt_thimble::config::{Choices, Config};
use dbt_thimble::edit::apply::Writer;
use dbt_thimble::edit::{Changeset, HandEdits};
use dbt_thimble::project::files::Snapshot;
use dbt_thimble::support::yaml;
use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::*;

const SEEDS: u64 = 40;

#[test]
#[ignore = "slow"]
fn generated_projects_settle_and_come_back() {
    for seed in 0..SEEDS {
        let random = &mut Rng::with_seed(seed);
        let (settings, selectors, (model, switched)) = (
            project_file(random),
            selectors_file(random),
            template(random),
        );
        let project = shop(&[
            ("dbt_project.yml", &settings),
            ("selectors.yml", &selectors),
            ("models/a.sql", &model),
        ]);
        let (original, context) = (
            project.tree(),
            format!("seed {seed}\n{settings}\n{selectors}\n{model}"),
        );

        sync(&project, "", &context);
        assert_eq!(project.read("models/a.sql"), switched, "{context}");
        let edited = project.read("dbt_project.yml");
        assert!(
            keeps_words(&settings, &edited),
            "{context}\nbecame\n{edited}"
        );
        assert_eq!(without_ours(&edited), without_ours(&settings), "{context}");
        let changes = [
            "switch: inline",
            "sample_target: small",
            "tables: {'*': {role: whole}}",
            "sample_config: {labels: {a: b}}",
        ];
        for _ in 0..2 {
            sync(&project, pick(random, &changes), &context);
        }
        let removal = Changeset::remove(&Snapshot::read(&project.root).unwrap(), HandEdits::Keep);
        write(&project, &removal.expect(&context), &context);
        if let Some(path) = differences(&original, &project.tree()).first() {
            panic!("{context}\n{path} is left as\n{}", project.read(path));
        }
    }
}

/// Syncs under `choices`, and checks that a second run has nothing to do.
fn sync(project: &Scratch, choices: &str, context: &str) {
    let changes = || {
        let config = Config::resolve(
            Choices::parse(&format!("adapter: duckdb\n{choices}"))?,
            None,
        )?;
        let analysis = Analysis::new(Snapshot::read(&project.root)?, config, |_, _| {
            Ok(Default::default())
        })?;
        Changeset::sync(&analysis, HandEdits::Keep)
    };
    write(project, &changes().expect(context), context);
    assert_eq!(
        dbt_thimble::edit::diff::unified(&changes().expect(context)),
        "",
        "{context}"
    );
}

fn write(project: &Scratch, changeset: &Changeset, context: &str) {
    assert_eq!(changeset.hand_edits, [], "{context}");
    Writer::open(&project.root)
        .unwrap()
        .apply(changeset)
        .unwrap();
}

/// Whether all that the user wrote is still there in its order, apart from signs for an empty value.
fn keeps_words(before: &str, after: &str) -> bool {
    let mut rest = after.chars();
    let before = ["{}", "[]", "null", "~"]
        .iter()
        .fold(before.to_owned(), |text, empty| text.replace(empty, ""));
    before
        .chars()
        .filter(|&c| c != ' ')
        .all(|c| rest.any(|other| other == c))
}

/// The user's own settings, with the hooks as a list.
fn without_ours(text: &str) -> Json {
    let root = yaml::parse("dbt_project.yml".as_ref(), text).unwrap();
    let hooks: Vec<_> = root["on-run-start"]
        .texts()
        .into_iter()
        .filter(|hook| !hook.contains("thimble"))
        .collect();
    let models = [
        &root["models"]["+tags"],
        &root["models"]["shop"]["marts"],
        &root["models"]["other"],
    ];
    json!([
        hooks,
        models.map(yaml::Node::to_json),
        root["vars"].to_json(),
        root["seeds"].to_json()
    ])
}

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// Some of the entries, in any order.
fn some_of(random: &mut Rng, mut entries: Vec<(&str, Json)>) -> Json {
    random.shuffle(&mut entries);
    entries.into_iter().filter(|_| random.u8(..3) > 0).collect()
}

fn project_file(random: &mut Rng) -> String {
    let shop = pick(
        random,
        &[
            json!(null),
            json!({}),
            json!({"marts": {"+tags": ["a", "é 🧵"]}}),
        ],
    );
    let models = some_of(
        random,
        vec![
            ("shop", shop),
            ("+tags", json!("all")),
            ("other", json!({"+enabled": false})),
        ],
    );
    let hooks = [
        json!(null),
        json!([]),
        json!("select 1"),
        json!(["select ']'", "{{ log('a: #b') }}"]),
    ];
    let entries = vec![
        (
            "models",
            pick(random, &[models.clone(), models, json!(null)]),
        ),
        ("on-run-start", pick(random, &hooks)),
        ("vars", json!({"models": {"shop": "on-run-start:"}})),
        ("seeds", json!({"shop": null})),
    ];
    let mut root = some_of(random, entries);
    root.as_object_mut()
        .unwrap()
        .shift_insert(0, "name".into(), "shop".into());
    document(random, &root)
}

fn selectors_file(random: &mut Rng) -> String {
    let default = pick(
        random,
        &[
            json!(true),
            json!(false),
            json!("{{ (target.name != 'ci') | as_bool }}"),
        ],
    );
    let mine = json!({"name": "mine", "default": default, "definition": "tag:a"});
    let other = json!({"name": "other", "definition": {"union": ["tag:a", "tag:b"]}});
    let selectors = pick(
        random,
        &[
            json!([]),
            json!([mine]),
            json!([mine, other]),
            json!([other, mine]),
        ],
    );
    document(random, &json!({ "selectors": selectors }))
}

/// `root` as one of the many texts that mean it.
fn document(random: &mut Rng, root: &Json) -> String {
    let unit = random.usize(2..5);
    let body = if random.u8(..10) == 0 {
        flow(random, root)
    } else {
        block(random, root, 0, unit)[1..].to_owned()
    };
    let start = pick(random, &["", "", "---\n", "\u{feff}", "# Zoë's\n\n"]);
    let end = pick(
        random,
        &[
            "\n",
            "\n",
            "",
            "\n\n\n",
            "\n# models:\n# selectors:",
            "\n...\n",
        ],
    );
    let line_ends = pick(random, &[["\n", "\n"], ["\r\n", "\r\n"], ["\n", "\r\n"]]);
    [start, &body, end]
        .concat()
        .chars()
        .map(|c| {
            if c == '\n' {
                pick(random, &line_ends).into()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// What follows a key or a dash, whose children stand at `indent`.
fn block(random: &mut Rng, value: &Json, indent: usize, unit: usize) -> String {
    let children: Vec<_> = match value {
        _ if indent > 0 && random.u8(..5) == 0 => Vec::new(),
        Json::Object(map) => map
            .iter()
            .map(|(key, child)| (format!("{}:", scalar(random, key)), child))
            .collect(),
        Json::Array(items) => items.iter().map(|item| ("-".into(), item)).collect(),
        _ => Vec::new(),
    };
    let comment = if indent > 0 {
        pick(random, &["", "", " # models: [a]"])
    } else {
        ""
    };
    match value {
        Json::Null if random.bool() => return comment.into(),
        _ if children.is_empty() => return format!(" {}{comment}", flow(random, value)),
        _ => {}
    }
    let margin = " ".repeat(if value.is_array() && random.bool() {
        indent - unit
    } else {
        indent
    });
    let line = |(head, child): (String, &Json)| {
        let gap = pick(random, &["", "", "", "\n", "\n# a: b", "\n        # - c"]);
        format!(
            "{gap}\n{margin}{head}{}",
            block(random, child, margin.len() + unit, unit)
        )
    };
    comment.to_owned() + &children.into_iter().map(line).collect::<String>()
}

fn flow(random: &mut Rng, value: &Json) -> String {
    let comma = pick(random, &[", ", ", ", ",\n                    "]);
    match value {
        Json::Object(map) => {
            let entries = map
                .iter()
                .map(|(key, child)| format!("{}: {}", scalar(random, key), flow(random, child)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(comma))
        }
        Json::Array(items) => {
            format!(
                "[{}]",
                items
                    .iter()
                    .map(|item| flow(random, item))
                    .collect::<Vec<_>>()
                    .join(comma)
            )
        }
        Json::String(text) => scalar(random, text),
        Json::Null => pick(random, &["null", "~"]).into(),
        other => other.to_string(),
    }
}

fn scalar(random: &mut Rng, text: &str) -> String {
    match random.u8(..4) {
        0 => format!("'{}'", text.replace('\'', "''")),
        1.. if random.u8(..4) > 0 && !text.contains([':', '{', ']']) => text.into(),
        _ => json!(text).to_string(),
    }
}

/// A model, and what it is once it is switched.
fn template(random: &mut Rng) -> (String, String) {
    const PLACES: [&str; 8] = [
        "{{ @ }}",
        "{{-@-}}",
        "{% set a = @ %}",
        "{{ log(@) }}",
        "{{ [@, (@)] | first }}",
        "{% if false %}{{ {'a': {'b': @}} }}{% endif %}",
        "{{ (@).schema if not (@) else @ }}",
        "{% for a in [@] %}{% do log(msg=@) %}{% endfor %}",
    ];
    const CALLS: [&str; 4] = [
        "('erp', 'orders')",
        " (\"erp\",\r\n\t\"orders\",)",
        "('erp', 'ord' ~ 'ers')",
        "(var('a', 'erp'), 'orders')",
    ];
    const OTHER: [&str; 8] = [
        " é🧵\t",
        "\r\n",
        "\n",
        "{# {{ source('erp', 'orders') }} #}",
        "{% raw %}{{ source('erp', 'orders') }}{% endraw %}",
        "{{ \"}} source('erp', 'orders')\" }}",
        " source('erp', 'orders') ",
        "{{ a.source('erp', 'orders') if false }}",
    ];
    let piece = |_| match random.bool() {
        true => pick(random, &PLACES).replace('@', &format!("@{}", pick(random, &CALLS))),
        false => pick(random, &OTHER).into(),
    };
    let text: String = (0..8).map(piece).collect();
    (
        text.replace('@', "source"),
        text.replace('@', "source_or_sample"),
    )
}
