"""Generated dbt projects of any size, each shape hard on a different stage."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

PROFILES = """\
bench:
  target: dev
  outputs:
    dev: {type: duckdb, path: warehouse.duckdb, schema: dev}
    prod: {type: duckdb, path: warehouse.duckdb, schema: analytics}
    sample: {type: duckdb, path: warehouse.duckdb, schema: sample_raw}
"""

STAGING = """\
with source as (
    select * from {{{{ source('{source}', 't{table}') }}}}
)

select
    id as t{table}_id,
    parent_key as t{parent}_id,
    cast(created_at as date) as created_on,
    lower(status) as status,
    amount_cents / 100.0 as amount
from source
where not is_deleted
"""

JOIN = """\
with children as (
    select * from {{{{ ref('stg_t{table}') }}}}
    where status != 'draft'
),

totals as (
    select t{parent}_id, count(*) as children, sum(amount) as amount, max(created_on) as latest_on
    from children
    group by t{parent}_id
)

select
    parents.t{parent}_id,
    parents.created_on,
    parents.status,
    coalesce(totals.amount, 0) as amount,
    case when totals.children > {model} then 'many' else 'few' end as bucket{columns}
from {{{{ ref('stg_t{parent}') }}}} as parents
left join totals on parents.t{parent}_id = totals.t{parent}_id
"""

LINK = """\
with previous as (
    select * from {{{{ ref('{previous}') }}}}
)

select t{parent}_id, created_on, status, amount + {model} as amount
from previous
where status != 'void_{model}'
"""

MACRO = """\
{{% macro ratio_{n}(top, bottom) -%}}
    {{% if target.type == 'bigquery' %}}safe_divide({{{{ top }}}}, {{{{ bottom }}}})
    {{%- else %}}{{{{ top }}}} / nullif({{{{ bottom }}}}, 0){{% endif %}}
{{%- endmacro %}}

{{% macro pivot_{n}(column, values) -%}}
    {{% for value in values %}}
    case when {{{{ column }}}} = '{{{{ value }}}}' then {{{{ ratio_{n}('totals.amount', loop.index) }}}} end
        as {{{{ value | lower | replace(' ', '_') }}}}_{n}{{{{ ',' if not loop.last }}}}
    {{%- endfor %}}
{{%- endmacro %}}
"""

PIVOT = ",\n    {{{{ pivot_{n}('parents.status', var('statuses', ['New', 'On hold', 'Paid', 'Sent', 'Lost'])) }}}}"

SOURCE_TABLE = """\
      - name: t{table}
        config: {{event_time: created_at}}
"""

PROPERTIES = """\
  - name: {name}
    description: One row for each record of {name}.
    config: {{tags: [{tag}], meta: {{owner: team_{tag}}}}}
    columns:
      - {{name: status, description: Where the record stands.}}
      - {{name: amount, description: "The total, in dollars."}}
"""

TABLES_PER_SOURCE = 10
MODELS_PER_FOLDER = 50


@dataclass
class Model:
    name: str
    sql: str
    # The ids that dbt gives to what it reads.
    parents: list[str]


@dataclass
class Project:
    # The table that each table refers to.
    parent_of: list[int] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)
    macro_files: int = 0
    has_one_yaml_file: bool = False

    def add_tables(self, count: int, choose_parent: Callable[[int], int]) -> None:
        for table in range(count):
            parent = choose_parent(table)
            self.parent_of.append(parent)
            sql = STAGING.format(source=source_of(table), table=table, parent=parent if parent != table else "op")
            self.models.append(Model(f"stg_t{table}", sql, [source_id(table)]))

    def add_joins(self, up_to: int) -> None:
        children = [table for table, parent in enumerate(self.parent_of) if parent != table]
        for n in range(up_to - len(self.models)):
            table = children[n % len(children)]
            parent = self.parent_of[table]
            pivots = [PIVOT.format(n=(n + k) % self.macro_files) for k in range(min(3, self.macro_files))]
            sql = JOIN.format(table=table, parent=parent, model=n, columns="".join(pivots))
            self.models.append(Model(f"mart_{n}", sql, [model_id(f"stg_t{table}"), model_id(f"stg_t{parent}")]))

    def write(self, folder: Path) -> None:
        files = {"dbt_project.yml": "name: bench\nprofile: bench\n", "profiles.yml": PROFILES}
        files |= {f"macros/pivot_{n}.sql": MACRO.format(n=n) for n in range(self.macro_files)}
        files |= {
            f"models/d{n // MODELS_PER_FOLDER}/{model.name}.sql": model.sql for n, model in enumerate(self.models)
        }
        for path, text in (files | self.yaml_files()).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)

    def yaml_files(self) -> dict[str, str]:
        sources: dict[str, list[str]] = {}
        for table in range(len(self.parent_of)):
            source = source_of(table)
            sources.setdefault(source, [f"  - name: {source}\n    tables:\n"]).append(SOURCE_TABLE.format(table=table))
        folders: dict[int, list[str]] = {}
        for n, model in enumerate(self.models):
            folders.setdefault(n // MODELS_PER_FOLDER, []).append(PROPERTIES.format(name=model.name, tag=f"g{n % 20}"))
        if self.has_one_yaml_file:
            parts = [["sources:\n"], *sources.values(), ["models:\n"], *folders.values()]
            return {"models/schema.yml": "".join(map("".join, parts))}
        files = {f"models/sources/{name}.yml": "sources:\n" + "".join(lines) for name, lines in sources.items()}
        return files | {f"models/d{n}/schema.yml": "models:\n" + "".join(lines) for n, lines in folders.items()}

    def write_artifacts(self, folder: Path) -> None:
        """Invents a run of every model, for `report`: real dbt would take hours over the largest projects."""
        nodes, results = {}, []
        for n, model in enumerate(self.models):
            # dbt's nodes are mostly settings that a report skips.
            config = {"meta": {"owner": f"team_{n % 20}"}} | {f"setting_{k}": None for k in range(60)}
            node = {
                "name": model.name,
                "tags": [f"g{n % 20}"],
                "depends_on": {"nodes": model.parents},
                "config": config,
            }
            nodes[model_id(model.name)] = node | {"raw_code": model.sql, "compiled_code": model.sql}
            result = {"unique_id": model_id(model.name), "status": "success", "execution_time": 1 + n % 7}
            results.append(result | {"adapter_response": {"bytes_billed": n << 20}, "compiled_code": model.sql})
        sources = {source_id(n): {"name": f"t{n}", "source_name": source_of(n)} for n in range(len(self.parent_of))}
        folder.mkdir(parents=True, exist_ok=True)
        for name, schema, content in [
            ("manifest", "manifest/v12", {"nodes": nodes, "sources": sources}),
            ("run_results", "run-results/v6", {"results": results, "elapsed_time": len(results)}),
        ]:
            metadata = {"dbt_schema_version": f"https://schemas.getdbt.com/dbt/{schema}.json", "dbt_version": "1.11.0"}
            (folder / f"{name}.json").write_text(json.dumps({"metadata": metadata, **content}))


def source_of(table: int) -> str:
    return f"s{table // TABLES_PER_SOURCE}"


def source_id(table: int) -> str:
    return f"source.bench.{source_of(table)}.t{table}"


def model_id(name: str) -> str:
    return f"model.bench.{name}"


def wide(models: int, tables: int | None = None, project: Project | None = None) -> Project:
    """Many small stars of tables, one to a source, each table with a staging model and several marts."""
    project = project or Project()
    project.add_tables(tables or max(2, models // 5), lambda table: table - table % TABLES_PER_SOURCE)
    project.add_joins(models)
    return project


def deep(models: int) -> Project:
    """Ten chains of `ref()`, with a join at the end of each that must be traced all the way down."""
    project = wide(0, tables=2 * TABLES_PER_SOURCE)
    for chain in range(1, 11):
        table = chain if chain < TABLES_PER_SOURCE else chain + 1
        parent, previous = project.parent_of[table], f"stg_t{table}"
        for link in range(max(0, models - 30) // 10):
            sql = LINK.format(previous=previous, parent=parent, model=link)
            project.models.append(Model(f"chain_{chain}_{link}", sql, [model_id(previous)]))
            previous = project.models[-1].name
        sql = JOIN.format(table=table, parent=parent, model=chain, columns="").replace(
            f"'stg_t{table}'", repr(previous)
        )
        project.models.append(Model(f"mart_{chain}", sql, [model_id(previous), model_id(f"stg_t{parent}")]))
    return project


def macros(models: int) -> Project:
    """Like `wide`, with most of each mart written by nested macros with loops."""
    return wide(models, project=Project(macro_files=max(3, models // 50)))


def joins(models: int) -> Project:
    """Half as many tables as models, all in one join graph."""
    project, chance = Project(), random.Random(0)
    project.add_tables(max(2, models // 2), lambda table: chance.randrange(max(1, table)))
    project.add_joins(models)
    return project


def yaml(models: int) -> Project:
    """Like `wide`, with every source and every model's properties in one file."""
    return wide(models, project=Project(has_one_yaml_file=True))


SHAPES: dict[str, Callable[[int], Project]] = {
    "wide": wide,
    "deep": deep,
    "macros": macros,
    "joins": joins,
    "yaml": yaml,
}
