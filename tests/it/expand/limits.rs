//! Jinja that never ends, or grows without bound, stops with the name of its model.

use proptest::prelude::*;

use super::Fixture;

const MACROS: &str = "{% macro forever() %}{{ forever() }}{% endmacro %}\
    {% macro fork(n) %}{% if n %}{{ fork(n - 1) }}{{ fork(n - 1) }}{% endif %}{% endmacro %}";

#[track_caller]
fn assert_stops(model: &str) {
    let files = [
        (
            "dbt_project.yml",
            "name: shop\nvars: {v: \"{{ var('v') }}\"}",
        ),
        ("macros/m.sql", MACROS),
        ("models/m.sql", model),
    ];
    let error = Fixture::new(&files)
        .all()
        .err()
        .unwrap_or_else(|| panic!("{model:.80} is within the limits"));
    assert_eq!(
        (error.code.as_str(), error.labels[0].location.file.as_str()),
        ("limit", "models/m.sql")
    );
}

fn repeated(start: &str, step: &str) -> String {
    format!(
        "{{% set n = namespace(x={start}) %}}{{% for i in range(99) %}}{{% set n.x = {step} %}}{{% endfor %}}{{{{ n.x }}}}"
    )
}

#[test]
fn endless_work_stops() {
    for model in [
        "{{ forever() }}",
        "{{ var('v') }}",
        "{{ fork(99) }}",
        "{{ range(10 ** 12) | length }}",
    ] {
        assert_stops(model);
    }
}

#[test]
fn endless_growth_stops() {
    for step in [
        "n.x ~ n.x",
        "n.x * 2",
        "n.x.replace('a', n.x)",
        "[n.x, n.x] | join",
        "'{0}{0}'.format(n.x)",
    ] {
        assert_stops(&repeated("'aa'", step));
    }
    assert_stops(&repeated("[1]", "n.x + n.x"));
    assert_stops(&repeated("['a' * 9999]", "[n.x, n.x]"));
    assert_stops("{% for i in range(30) %}{{ 'a' * 1000000 }}{% endfor %}");
    assert_stops("{{ 'a\nb' | indent(10 ** 11) }}");
    assert_stops("{{ 'a'.zfill(10 ** 11) }}");
    assert_stops("{{ '{:>99999999999}'.format(1) }}");
    assert_stops(
        "{% set n = namespace(x=1) %}{% for i in range(999999) %}{% set n.x = [n.x] %}{% endfor %}",
    );
    assert_stops("{{ ('{0}' * 99999).format('a' * 9999999) }}");
}

#[test]
fn a_value_that_holds_itself_stops() {
    for usage in [
        "a",
        "a == a[0]",
        "tojson(a)",
        "a | sort",
        "config(x=a)",
        "missing(a)",
        "modules.re.match('a', a)",
    ] {
        assert_stops(&format!(
            "{{% set a = [] %}}{{% do a.append(a) %}}{{{{ {usage} }}}}"
        ));
    }
}

#[test]
fn chains_too_long_to_parse_stop() {
    assert_stops(&format!("{{{{ {}1 }}}}", "not ".repeat(200_000)));
    assert_stops(&format!(
        "{{% if a %}}{}{{% endif %}}",
        "{% elif a %}".repeat(50_000)
    ));
}

#[test]
fn long_lists_and_deep_recursion_are_in_range() {
    let list = format!("{{{{ [{}] | length }}}}", "{'a': 1 + 1},".repeat(20_000));
    let macros = "{% macro down(n) %}{% if n %}{{ return(down(n - 1) + 1) }}{% endif %}{{ return(0) }}{% endmacro %}";
    let fixture = Fixture::new(&[
        ("macros/m.sql", macros),
        ("models/list.sql", &list),
        ("models/deep.sql", "{{ down(200) }}"),
    ]);
    assert_eq!([fixture.sql("list"), fixture.sql("deep")], ["20000", "200"]);
}

#[test]
fn of_many_endless_models_the_first_is_named() {
    let paths: Vec<_> = (1000..2000).map(|n| format!("models/m{n}.sql")).collect();
    let models = paths.iter().map(|path| (path.as_str(), "{{ fork(99) }}"));
    let files: Vec<_> = models.chain([("macros/m.sql", MACROS)]).collect();
    assert_eq!(
        Fixture::new(&files).all().unwrap_err().labels[0]
            .location
            .file,
        "models/m1000.sql"
    );
}

fn expression() -> impl Strategy<Value = String> {
    let words =
        |words: &'static str| proptest::sample::select(words.split(' ').collect::<Vec<_>>());
    let leaf = words(
        "0 -1 7 2.5 9223372036854775807 '' 'é,b' '%s' none true x [] [1,'a'] {'a':1} (1,2) this run_query()",
    );
    leaf.prop_map(String::from).prop_recursive(3, 12, 3, move |inner| {
        let operator = words("+ - * / // % ** ~ in == < and");
        let method = words("append pop insert update get split rsplit replace center index format remove sort union");
        let filter = words("join sort int first unique list sum replace round default length dictsort");
        let function =
            words("range zip set dict ref source var tojson modules.re.sub modules.datetime.date dbt.concat");
        prop_oneof![
            (inner.clone(), operator, inner.clone()).prop_map(|(a, operator, b)| format!("({a} {operator} {b})")),
            (inner.clone(), method, inner.clone()).prop_map(|(a, method, b)| format!("({a}).{method}({b}, {a})")),
            (inner.clone(), filter).prop_map(|(a, filter)| format!("({a} | {filter})")),
            (function, inner.clone(), inner.clone()).prop_map(|(function, a, b)| format!("{function}({a}, {b})")),
            (inner.clone(), inner.clone(), inner).prop_map(|(a, b, c)| format!("({a})[{b}:{c}:{b}]")),
        ]
    })
}

#[test]
fn no_expression_panics_and_every_line_has_an_origin() {
    let fixture = Fixture::new(&[]);
    let expander = fixture.expander();
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    for _ in 0..3000 {
        let expression =
            proptest::strategy::ValueTree::current(&expression().new_tree(&mut runner).unwrap());
        let text = format!("select\n{{{{ {expression} }}}}").into();
        match expander.text(&dbt_thimble::project::files::File {
            path: "m.sql".into(),
            writable: None,
            text,
        }) {
            Ok(expansion) => {
                assert!(
                    expansion.problem.is_some() || expansion.queries[0].lines == [1, 2],
                    "{expression}"
                )
            }
            Err(error) => assert_eq!(error.code.as_str(), "limit", "{expression}"),
        }
    }
}

#[test]
fn a_very_large_query_loses_the_middle_of_its_literal_lists() {
    let numbers = format!(
        "select 1 from t where id in ({}2) and a = b",
        "1234567,\n".repeat(130_000)
    );
    let rows = format!(
        "select * from (values {}(2, 'z')) as t",
        "(1, 'a'), ".repeat(130_000)
    );
    let names = format!("select {}a", "a,".repeat(600_000));
    let fixture = Fixture::new(&[
        ("models/numbers.sql", &numbers),
        ("models/rows.sql", &rows),
        ("models/names.sql", &names),
    ]);
    let all = fixture.all().unwrap();
    let query = &all[fixture.id("numbers")].queries[0];
    assert_eq!(query.sql.lines().count(), 130_001);
    let sql = super::one_line(&query.sql);
    assert!(sql.len() < 10_000 && sql.ends_with("1234567, thimble_opaque , 2) and a = b"));
    let sql = &all[fixture.id("rows")].queries[0].sql;
    assert!(sql.len() < 11_000 && sql.ends_with("(1, 'a'), (2, 'z')) as t"));
    assert!(
        all[fixture.id("names")]
            .problem
            .as_ref()
            .unwrap()
            .contains("more than a million")
    );
}
