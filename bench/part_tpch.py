"""Ways to develop on less data, compared on TPC-H in DuckDB."""

import json
import math
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import duration, progress, rounds, share, table, timed, times
from programs import CACHE, Programs, engine, model_seconds, prepare, sql

PROJECT = Path(__file__).with_name("tpch")
LOOKUPS = ["nation", "region"]
LARGE_TABLES = ["orders", "lineitem", "customer", "part", "supplier", "partsupp"]
START, END = "1998-01-01", "1998-04-01"
RECIPE_PERCENT = 30


@dataclass
class Result:
    method: str
    model_seconds: float
    sample_seconds: float | None
    # The columns of survival.sql.
    orders: int
    lines: int
    other_rows: int
    joined_lines: int
    whole_orders: int

    @property
    def rows(self) -> int:
        return self.orders + self.lines + self.other_rows


@dataclass
class Trial:
    """Builds a fresh copy of the project for each method."""

    programs: Programs
    folder: Path
    raw: Path
    repeat: int

    def start(self, method: str) -> None:
        progress(method)
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(PROJECT, self.folder)
        (self.folder / "raw.duckdb").symlink_to(self.raw)

    def model_seconds(self, *options: str) -> float:
        return min(rounds(self.repeat, lambda: model_seconds(self.programs, self.folder, *options), float))

    def develop(self, method: str, sample_seconds: float | None, *options: str) -> Result:
        seconds = self.model_seconds(*options)
        counts = sql(self.folder / "warehouse.duckdb", (PROJECT / "survival.sql").read_text())[0]
        return Result(method, seconds, sample_seconds, **counts)

    def plain(self, method: str, *options: str) -> Result:
        self.start(method)
        return self.develop(method, None, *options)

    def recipe(self) -> Result:
        method = f"by hand: {RECIPE_PERCENT}% of each table"
        self.start(method)
        by_hand = self.folder / "models/by_hand"
        by_hand.mkdir()
        for name in LARGE_TABLES + LOOKUPS:
            sample = f" tablesample bernoulli ({RECIPE_PERCENT} percent)" if name in LARGE_TABLES else ""
            model = f"{{{{ config(materialized='table') }}}}\nselect * from {{{{ source('erp', '{name}') }}}}{sample}\n"
            (by_hand / f"{name}.sql").write_text(model)
        seconds = self.model_seconds("--target", "sample", "--select", "by_hand")
        shutil.rmtree(by_hand)
        sources = self.folder / "models/staging/sources.yml"
        sources.write_text(sources.read_text().replace("raw\n    schema: main", "warehouse\n    schema: sample_raw"))
        return self.develop(method, seconds)

    def thimble(self, method: str, *options: str) -> Result:
        self.start(method)
        timed([self.programs.binary, "init", *options], self.folder)
        return self.develop(method, self.model_seconds("--target", "sample"))

    def thimble_matching(self, rival: Result, full: Result) -> Result:
        """The same range as the rival's, at the least whole percentage that joins as many lines."""
        lines_in_range = rival.orders * full.lines / full.orders
        for percent in range(math.ceil(100 * rival.joined_lines / lines_in_range), 101):
            method = f"dbt-thimble, {percent}% of the same quarter"
            result = self.thimble(method, "--window", f"{START}..{END}", "--percent", str(percent))
            if result.joined_lines >= rival.joined_lines:
                return result
        raise SystemExit("no percentage joins as many lines as `dbt --sample`")


def run(programs: Programs, scratch: Path, scale: float, repeat: int) -> str:
    trial = Trial(programs, scratch / "tpch", raw_data(scale), repeat)
    full = trial.plain("full data")
    rival = trial.plain("`dbt --sample`, one quarter", "--sample", json.dumps({"start": START, "end": END}))
    results = [full, trial.recipe(), rival, trial.thimble_matching(rival, full), trial.thimble("dbt-thimble, defaults")]
    headings = ["method", "rows kept", "joined lines", "lines that survive", "orders with all lines"]
    headings += ["rows per joined line", "dev model time", "faster than `--sample`", "building samples"]
    return table(f"TPC-H at scale {scale:g}", headings, [row(result, full, rival) for result in results])


def row(result: Result, full: Result, rival: Result) -> list[str]:
    building = result.sample_seconds
    return [
        result.method,
        share(result.rows, full.rows),
        f"{result.joined_lines:,}",
        share(result.joined_lines, result.lines),
        share(result.whole_orders, result.orders),
        f"{result.rows / result.joined_lines:.1f}" if result.joined_lines else "-",
        duration(result.model_seconds),
        times(rival.model_seconds / result.model_seconds),
        f"{duration(building)} ({times(building / full.model_seconds)} a full build)" if building else "-",
    ]


def raw_data(scale: float) -> Path:
    """A DuckDB file of the eight tables, made once."""
    raw = CACHE / f"tpch-{scale:g}.duckdb"
    if not raw.exists():
        progress(f"generating TPC-H at scale {scale:g} into {raw}")
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            prepare(engine("core", "tpchgen-cli"), "parquet", "-s", str(scale), "--output-dir", folder)
            loading = Path(folder) / "raw.duckdb"
            sql(loading, ";".join(f"create table {name} as from '{name}.parquet'" for name in LARGE_TABLES + LOOKUPS))
            loading.rename(raw)
    return raw
