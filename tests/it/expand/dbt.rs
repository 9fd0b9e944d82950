//! Our render beside that of real dbt.

use super::{Fixture, one_line};

const PROJECT: &str = "\
name: shop
profile: shop
vars:
  methods: [card, cash]
  limits: {low: 1, high: 2.5}
  orders: \"{{ source('erp', 'orders') }}\"
  shop: {scoped: own}
dispatch:
  - {macro_namespace: kit, search_order: [kit, shop]}
";

const MACROS: &str = "\
{% macro collect(first, second=first ~ '!') %}
  {{ return([first, second, varargs | list, kwargs]) }}
{% endmacro %}
{% macro early(items) %}
  {% for item in items %}{% if item > 1 %}{% do return(item) %}{% endif %}{% endfor %}never
{% endmacro %}
{% macro grow(items) %}{% do items.append(items | length) %}{% endmacro %}
{% macro wrap(tag) %}<{{ tag }} {{ caller(tag | upper) }}>{% endmacro %}
{% macro pick() %}{{ return(adapter.dispatch('pick')()) }}{% endmacro %}
{% macro default__pick() %}default{% endmacro %}
{% macro duckdb__pick() %}duckdb{% endmacro %}
{% macro default__greet() %}root{% endmacro %}
{% macro helper() %}root helper{% endmacro %}
{% macro duckdb__length(expression) %}len({{ expression }}){% endmacro %}
{% macro ref() %}{{ return(builtins.ref(*varargs, **kwargs).identifier | upper) }}{% endmacro %}
{% test positive(model, column_name) %}select 1{% endtest %}
";

const KIT: &str = "\
{% macro greet() %}{{ adapter.dispatch('greet', 'kit')() }} {{ helper() }} {{ kit.helper() }}{% endmacro %}
{% macro default__greet() %}kit{% endmacro %}
{% macro helper() %}kit helper{% endmacro %}
";

/// One case a line.
const MODEL: &str = r#"
{{ config(materialized='table', meta={'a': 1}) }}{{ config.get('materialized') }} {{ config.get('x', 3) }} {{ config.get('y') }}
{{ collect('a') }} {{ collect(1, 2, 3, 4, k=none) }} {{ collect(**{'first': true}) }} {{ early([1, 2, 3]) + 1 }}
{% set l = [] %}{% do grow(l) %}{% do grow(l) %}{% do l.extend([9, 8]) %}{% do l.insert(-1, 5) %}{{ l.pop(0) }} {{ l }}
{% do l.sort(reverse=true) %}{% do l.remove(5) %}{% do l.append(0) if false %}{{ l }} {{ l.index(8) }} {{ l + [1] * 2 }}
{% set d = {'a': 1} %}{% do d.update({'b': 2}, c=3) %}{% do d.setdefault('e', []).append(1) %}{{ d.pop('a') }} {{ d }}
{% for k, v in d.items() if k != 'c' %}{{ loop.index }}/{{ loop.length }}{{ k }}={{ v }}{{ loop.cycle('x', 'y') }}{% endfor %}
{% set n = namespace(sum=0) %}{% set o = 1 %}{% for i in range(1, 9, 3) %}{% set n.sum = n.sum + i %}{% set o = i %}{% endfor %}{{ n.sum }} {{ o }}
{% for i in range(9, 0, -2) %}{% if i == 7 %}{% continue %}{% elif i < 3: %}{% break %}{% endif %}{{ i }}{% endfor %}{% for i in [] %}{% else %}none{% endfor %}
{% call(loud) wrap('b') %}{{ loud }}{{ o }}{% endcall %} {% filter upper %}shout{% endfilter %} {% set b | trim %} x {% endset %}[{{ b }}]
{{ pick() }} {{ kit.greet() }} {{ shop.helper() }} {{ context['helper']() }} {{ dbt.length('a') }} {{ ref('other') }}
{{ var('methods') }} {{ var('limits').high }} {{ var('scoped') }} {{ var('no', none) }} {{ var('orders') }} {{ var.has_var('no') }}
{{ 7 / 2 }} {{ 4 / 2 }} {{ -7 // 2 }} {{ -7 % 3 }} {{ 2 ** 10 }} {{ 1 + 0.5 }} {{ 1 < 2 < 2 }} {{ '' or 0 or 'z' }} {{ 1, 2 }} {{ +1 }}
{{ 'abcdef'[1:-1] }} {{ 'abcdef'[::-2] }} {{ [1, 2, 3, 4][-2:0:-1] }} {{ [1, 2][-1] }} {{ 'ab'[0] }} {{ 'b' in 'abc' }} {{ 'a' not in d }}
{{ '%s-%03d' % ('a', 7) }} {{ '{}:{x}'.format(1, x='y') }} {{ '%s' | format(1) }} {{ '7'.zfill(3) }} {{ 'a.b.c'.rsplit('.', 1) }} {{ 'a=b'.partition('=') }}
{{ 'a b c'.split(' ', maxsplit=1) }} {{ '-'.join(['a', 'b']) }} {{ 'aXa'.replace('a', 'b', 1) }} {{ ' a '.strip().title() }} {{ 'ab'.startswith(('x', 'a')) }}
{{ '12' | int + 1 }} {{ 'x' | int }} {{ '1.5' | float }} {{ 2.7 | int }} {{ 2.567 | round(1) }} {{ none | default('d') }} {{ '' | default('d', true) }} {{ nothing | default('d') }}
{{ [{'a': 2}, {'a': 1}] | sort(attribute='a') | map(attribute='a') | list }} {{ [{'a': 2}, {'a': 1}] | join('+', attribute='a') }} {{ [1, 2] | sum }} {{ [2, 1, 2] | unique | list }}
{{ ['a', 'b'] | reject('in', ['a']) | map('upper') | first }} {{ [1, 2, 3] | batch(2) | list }} {{ d | length }} {{ 12 | replace('1', '3') }} {{ 'True' | as_bool }}
{{ 'a' is string }} {{ 'a' is sequence }} {{ d is mapping }} {{ l is iterable }} {{ 1 is iterable }} {{ nothing is defined }} {{ none is none }} {{ pick is callable }}
{{ tojson({'a': [1, none, 'b']}) }} {{ fromjson('{"a": [true]}').a }} {{ fromyaml('a: [1, x]') }} {{ fromjson('{') }} {{ local_md5('a') }} {{ {'a': [1]} | tojson }}
{{ zip([1, 2], 'ab') | list }} {{ set([1, 1]) | list }} {{ modules.itertools.product([1, 2], [3]) | list }} {{ dict(a=1) }} {{ ["it's"] }}
{{ modules.re.sub('(a+)', '<\\1>$', 'baac') }} {{ modules.re.match('B(.)', 'bc', modules.re.I).group(1) }} {{ modules.re.findall('\d', 'a1b2') }} {{ modules.re.search('z', 'a') }}
{% set day = modules.datetime.datetime.strptime('2024-02-28', '%Y-%m-%d') %}{{ day + modules.datetime.timedelta(days=2) }} {{ day.date().replace(day=1).isoformat() }}
{% set c = cycler('a', 'b') %}{{ c.next() }}{{ c.current }}{{ c.next() }}{{ c.next() }}{% do c.reset() %}{{ c.next() }} {% set j = joiner('+') %}{% for i in 'xyz' %}{{ j() }}{{ i }}{% endfor %}
{% for n in [{'a': 1, 'k': [{'a': 2, 'k': [{'a': 3}]}, {'a': 4}]}, {'a': 5}] recursive %}{{ n.a }}@{{ loop.depth }}{% if n.k %}({{ loop(n.k) }}){% endif %}{% endfor %}
{% for i in [1, 1, 2] %}{{ loop.changed(i) }}{% endfor %} {{ target.profile_name }} {{ default__generate_schema_name('x', model) }} {{ dbt.default__generate_alias_name(none, model) }}
{% set t = source('erp', 'customers') %}{{ t.database }} {{ t.schema }} {{ t.identifier }} {{ t is mapping }} {{ t.get('metadata', {}).get('type') | lower is string }}
{{ target.name }} {{ target.type }} {{ this.name }} {{ this.schema }} {{ model.name }} {{ model.config.materialized }} {{ execute }} {{ project_name }} {{ adapter.quote('a') }}
"#;

#[test]
#[ignore = "needs an engine"]
fn macros_render_as_in_real_dbt() {
    let fixture = Fixture::new(&[
        ("dbt_project.yml", PROJECT),
        ("dbt_packages/kit/dbt_project.yml", "name: kit"),
        ("dbt_packages/kit/macros/kit.sql", KIT),
        ("macros/all.sql", MACROS),
        ("models/other.sql", "select 1"),
        ("models/m.sql", &MODEL.replace('\n', " ;;\n")),
    ]);
    fixture.scratch.dbt(&["compile"]).ok();
    let real = one_line(&fixture.scratch.read("target/compiled/shop/models/m.sql"));
    let real = real.replace(r#""warehouse"."erp"."orders""#, "<erp.orders>");
    let ours = fixture.sql("m");
    let differences: Vec<_> = ours
        .split(";;")
        .zip(real.split(";;"))
        .filter(|(ours, real)| ours != real)
        .collect();
    assert!(differences.is_empty(), "{differences:#?}");
    assert_eq!(ours, real);
}

/// A model in the style of a connector's package, with an arm for a variable and one for a target.
const LOOKED_UP: &str = "
{% set table = source('erp', 'customers') %}
{% set found = adapter.get_relation(table.database, table.schema, var('customers_identifier', 'kna1')) %}
{% set have = adapter.get_columns_in_relation(table) | map(attribute='name') | list %}
{% set comma = joiner() %}
select {% for name in ['id', 'city'] %}{{ comma() }}{{ name if name in have else 'null' }} as {{ name }}{% endfor %},
    {{ dbt.dateadd('week', 2, dbt.current_timestamp()) }} as due
from {{ found }} as c
{% if var('buyers', false) %} join {{ source('erp', 'orders') }} as o on o.buyer_id = c.id {% endif %}
{% if target.name == 'prod' %} join {{ source('web', 'events') }} as e on e.user_id = c.id {% endif %}";

#[test]
#[ignore = "needs an engine"]
fn each_arm_is_what_dbt_compiles_for_that_run() {
    let fixture = Fixture::new(&[("models/m.sql", LOOKED_UP)]);
    let scratch = &fixture.scratch;
    scratch.sql("create schema erp; create table erp.kna1 (id int, email text, city text)");
    let compiled = |flags: &[&str]| {
        scratch.dbt(&[&["compile"], flags].concat()).ok();
        one_line(&scratch.read("target/compiled/shop/models/m.sql"))
            .replace(r#""warehouse"."erp"."kna1""#, "<erp.customers>")
            .replace(r#""warehouse"."erp"."orders""#, "<erp.orders>")
            .replace(r#""warehouse"."web"."events""#, "<web.events>")
    };
    let runs = [&[][..], &["--vars", "buyers: true"], &["--target", "prod"]];
    assert_eq!(fixture.queries("m"), runs.map(compiled));
}

/// These can become part of a sample's join key, so they must give what dbt's own give.
#[test]
#[ignore = "needs an engine"]
fn cross_database_macros_give_the_same_values_as_in_real_dbt() {
    let calls = [
        "hash('n')",
        "concat(['s', 'n'])",
        "safe_cast('n', dbt.type_numeric())",
        "cast('n', dbt.type_float())",
        "cast('d', dbt.type_timestamp())",
        "date_trunc('month', 'd')",
        "dateadd('quarter', '-n', 'd')",
        "dateadd('day', 2, 'd')",
        "date(2024, 2, 9)",
        "split_part('s', \"'-'\", 2)",
        "split_part('s', \"'-'\", 3)",
        "right('s', 2)",
        "position(\"'b'\", 's')",
        "replace('s', \"'a'\", \"'c'\")",
        "string_literal(dbt.escape_single_quotes(\"it's\"))",
    ];
    let columns = calls
        .iter()
        .enumerate()
        .map(|(n, call)| format!("cast({{{{ dbt.{call} }}}} as text) as c{n}"));
    let columns = columns.collect::<Vec<_>>().join(", ");
    let model = format!(
        "select {columns} from (values (3, 'a-b', date '2024-05-31'), (null, null, null)) t(n, s, d)"
    );
    let fixture = Fixture::new(&[("models/m.sql", &model)]);
    fixture.scratch.dbt(&["compile"]).ok();
    let real = fixture
        .scratch
        .sql(&fixture.scratch.read("target/compiled/shop/models/m.sql"));
    assert_eq!(real.len(), 2);
    assert_eq!(fixture.scratch.sql(&fixture.sql("m")), real);
}

#[test]
#[ignore = "needs an engine"]
fn a_surrogate_key_hashes_its_fields_as_dbt_utils_documents() {
    let key = "{{ dbt_utils.generate_surrogate_key(['1', 'null']) }} = md5('1-_dbt_utils_surrogate_key_null_')";
    let old = "{{ dbt_utils.surrogate_key('1', 'null') }} = md5('1-')";
    let fixture = Fixture::new(&[("models/m.sql", &format!("(select 1 where {key} and {old})"))]);
    assert_eq!(fixture.scratch.count(&fixture.sql("m")), 1);
}
