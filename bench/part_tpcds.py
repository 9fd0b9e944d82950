"""What a bare `init` makes of the 99 TPC-DS queries, as dbt models on DuckDB."""

import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import duration, progress, share, table, timed, times
from programs import CACHE, REPOSITORY, Programs, engine, model_seconds, prepare, sql

PROJECT = Path(__file__).with_name("tpcds")
KIT = Path(__file__).with_name("tpcds_kit.py")
# The key by which other tables refer to each dimension.
DIMENSION_KEYS = [
    "c_customer_sk",
    "ca_address_sk",
    "cc_call_center_sk",
    "cd_demo_sk",
    "cp_catalog_page_sk",
    "d_date_sk",
    "hd_demo_sk",
    "i_item_sk",
    "ib_income_band_sk",
    "p_promo_sk",
    "r_reason_sk",
    "s_store_sk",
    "sm_ship_mode_sk",
    "t_time_sk",
    "w_warehouse_sk",
    "web_site_sk",
    "wp_web_page_sk",
]
# A return refers to its sale.
SALE_KEYS = [
    {"cr_item_sk": "cs_item_sk", "cr_order_number": "cs_order_number"},
    {"sr_item_sk": "ss_item_sk", "sr_ticket_number": "ss_ticket_number"},
    {"wr_item_sk": "ws_item_sk", "wr_order_number": "ws_order_number"},
]
# dbt attaches the data under this name. The staging views need it too.
ATTACH = "attach 'tpc.duckdb' (read_only);\n"


@dataclass
class Suite:
    """What `tpcds_kit.py queries` prints."""

    tables: list[str]
    # By column.
    table_of: dict[str, str]
    # By name.
    models: dict[str, str]
    equated: list[list[str]]


@dataclass
class ForeignKey:
    child: str
    parent: str
    # Each of the child's columns, with the parent's.
    columns: dict[str, str]

    def __str__(self) -> str:
        return f"{self.child}({', '.join(self.columns)}) to {self.parent}"


def run(programs: Programs, scratch: Path, scales: list[float], data: Path | None, python: Path | None) -> str:
    """`data` takes the place of the scales, and `python` that of the `tpcds` environment."""
    if not python:
        prepare(REPOSITORY / "scripts/engines", "tpcds")
        python = engine("tpcds", "python")
    suite = Suite(**json.loads(subprocess.check_output([python, KIT, "queries"])))
    if data:
        return trial(programs, scratch / "tpcds", suite, data, f"TPC-DS in {data.name}")
    return "\n\n".join(
        trial(programs, scratch / f"tpcds-{scale:g}", suite, raw_data(python, scale), f"TPC-DS at scale {scale:g}")
        for scale in scales
    )


def trial(programs: Programs, folder: Path, suite: Suite, data: Path, title: str) -> str:
    write_project(folder, suite, data)
    progress("full data")
    full_seconds = model_seconds(programs, folder, "--target", "prod")
    progress("samples")
    timed([programs.binary, "init"], folder)
    sample_seconds = model_seconds(programs, folder, "--target", "sample")
    progress("dev")
    dev_seconds = model_seconds(programs, folder)

    real = counts(folder, {name: f"analytics.stg_{name}" for name in suite.tables})
    read = counts(folder, {name: f"dev.stg_{name}" for name in suite.tables})
    keys = foreign_keys(suite)
    orphans = counts(folder, {str(key): orphans_of(key) for key in keys})
    in_full = counts(folder, {name: f"analytics.{name}" for name in suite.models})
    in_dev = counts(folder, {name: f"dev.{name}" for name in suite.models})
    answering = [name for name in suite.models if in_full[name]]
    emptied = [name for name in answering if not in_dev[name]]

    figures = [
        ["rows that dev reads", f"{share(sum(read.values()), sum(real.values()))} of {sum(real.values()):,}"],
        [f"orphans, on {len(keys)} foreign keys", f"{sum(orphans.values()):,}"],
        ["queries that still answer", f"{len(answering) - len(emptied)} of {len(answering)}"],
        ["full model time", duration(full_seconds)],
        ["dev model time", f"{duration(dev_seconds)} ({times(dev_seconds / full_seconds)} a full build)"],
        ["building samples", f"{duration(sample_seconds)} ({times(sample_seconds / full_seconds)} a full build)"],
    ]
    largest_first = sorted(suite.tables, key=lambda name: -read[name])
    sizes = [[name, f"{real[name]:,}", f"{read[name]:,}", share(read[name], real[name])] for name in largest_first]
    broken = [f"{key}: {count:,}" for key, count in orphans.items() if count]
    parts = [
        table(title, ["measure", "result"], figures),
        f"Empty only in dev: {', '.join(emptied) or 'none'}.",
        f"Orphans: {'; '.join(broken) or 'none'}.",
        table(f"{title}, by table", ["table", "rows", "rows that dev reads", "share"], sizes),
    ]
    return "\n\n".join(parts)


def write_project(folder: Path, suite: Suite, data: Path) -> None:
    shutil.copytree(PROJECT, folder)
    (folder / "tpc.duckdb").symlink_to(data.resolve())
    staging, queries = folder / "models/staging", folder / "models/queries"
    staging.mkdir(parents=True)
    queries.mkdir()
    declared = "".join(f"      - name: {name}\n" for name in suite.tables)
    (staging / "sources.yml").write_text(f"sources:\n  - name: raw\n    database: tpc\n    tables:\n{declared}")
    for name in suite.tables:
        (staging / f"stg_{name}.sql").write_text(f"select * from {{{{ source('raw', '{name}') }}}}\n")
    for name, model in suite.models.items():
        (queries / f"{name}.sql").write_text(model)


def foreign_keys(suite: Suite) -> list[ForeignKey]:
    """Those that some query joins on."""
    keys = [{child: parent} for child, parent in suite.equated if parent in DIMENSION_KEYS and child != parent]
    found = []
    for columns in keys + SALE_KEYS:
        child, parent = next(iter(columns.items()))
        found.append(ForeignKey(suite.table_of[child], suite.table_of[parent], columns))
    return found


def orphans_of(key: ForeignKey) -> str:
    """The rows that dev reads whose parent is in the real table, and not in what dev reads."""
    matches = " and ".join(f"child.{own} = parent.{other}" for own, other in key.columns.items())
    return f"""dev.stg_{key.child} as child
        where exists (from tpc.raw.{key.parent} as parent where {matches})
            and not exists (from dev.stg_{key.parent} as parent where {matches})"""


def counts(folder: Path, relations: dict[str, str]) -> dict[str, int]:
    """The number of rows in each relation, under its name."""
    columns = ", ".join(f'(select count(*) from {relation}) as "{name}"' for name, relation in relations.items())
    return sql(folder / "warehouse.duckdb", f"{ATTACH}select {columns}")[0]


def raw_data(python: Path, scale: float) -> Path:
    """A DuckDB file of the 24 tables, made once."""
    raw = CACHE / f"tpcds-{scale:g}.duckdb"
    if not raw.exists():
        progress(f"generating TPC-DS at scale {scale:g} into {raw}")
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            loading = Path(folder) / "tpc.duckdb"
            prepare(python, KIT, "data", loading, str(scale))
            loading.rename(raw)
    return raw
