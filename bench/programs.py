"""Builds and finds the programs that are measured."""

import json
import os
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

from measure import timed

REPOSITORY = Path(__file__).resolve().parent.parent
TARGET = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target")
# What is worth keeping between runs: the wheel and the TPC data.
CACHE = TARGET / "bench"


class Programs:
    def __init__(self, binary: Path | None) -> None:
        prepare(REPOSITORY / "scripts/engines", "core", "tools")
        self.dbt = engine("core", "dbt")
        self.is_given = binary is not None
        self.binary = binary.resolve() if binary else TARGET / "release/dbt-thimble"
        if not binary:
            prepare("cargo", "build", "--release", "--locked")

    @cached_property
    def wheel(self) -> Path | None:
        """The program as its wheel installs it."""
        if self.is_given:
            return None
        folder = CACHE / "wheel"
        shutil.rmtree(folder, ignore_errors=True)
        prepare(engine("tools", "maturin"), "build", "--release", "--out", folder)
        uv = engine("uv", "uv")
        prepare(uv, "venv", "--quiet", "--python", engine("uv", "python"), folder / "environment")
        prepare(uv, "pip", "install", "--quiet", "--python", folder / "environment", *folder.glob("*.whl"))
        return folder / "environment/bin/dbt-thimble"


def engine(environment: str, program: str) -> Path:
    return REPOSITORY / os.environ.get("THIMBLE_ENGINES", ".engines") / environment / "bin" / program


def prepare(*command: str | Path) -> None:
    """Runs a step that is not measured, and keeps its output out of the tables."""
    subprocess.run(command, cwd=REPOSITORY, stdout=sys.stderr, check=True)


def model_seconds(programs: Programs, folder: Path, *options: str) -> float:
    """Runs `dbt run`, and gives the time of its models and hooks, without dbt's start-up."""
    timed([programs.dbt, "run", *options], folder)
    results = json.loads((folder / "target/run_results.json").read_text())["results"]
    return float(sum(result["execution_time"] for result in results))


def sql(database: Path, statements: str) -> list[dict[str, int]]:
    """Runs statements on DuckDB, and gives the rows of the last."""
    command = [engine("core", "python"), REPOSITORY / "tests/engines/duckdb_sql.py", database]
    output = subprocess.check_output(command, cwd=database.parent, input=statements, text=True)
    rows: list[dict[str, int]] = json.loads(output)
    return rows
