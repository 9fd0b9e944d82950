"""The time and memory of each command, beside those of `dbt parse`."""

import math
import re
import shutil
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from measure import LONG_SECONDS, Cost, Failed, duration, progress, rounds, table, timed, times
from programs import Programs
from shapes import PROFILES, SHAPES

COMMANDS = ["init", "sync", "diff", "check", "plan", "remove", "report"]


@dataclass
class Result:
    name: str
    binary: dict[str, Cost]
    wheel: dict[str, Cost]
    dbt: Cost | None


def run(programs: Programs, scratch: Path, shapes: list[str], sizes: list[int], dbt_up_to: int, repeat: int) -> str:
    results, growth = [], []
    for shape in shapes:
        for size in sizes:
            folder, project = scratch / "project", SHAPES[shape](size)
            project.write(folder)
            project.write_artifacts(folder / "target")
            dbt = parse(programs, scratch, repeat) if size <= dbt_up_to else None
            results.append(measure(programs, f"{shape}, {size:,}", folder, [], dbt, repeat))
            shutil.rmtree(folder)
        growth += [growth_row(shape, *step) for step in pairwise(zip(sizes, results[-len(sizes) :], strict=True))]
    headings = ["models", *(f"`{command}`" for command in COMMANDS), "memory"]
    return tables(results) + (f"\n\n{table('Growth for ten times the models', headings, growth)}" if growth else "")


def run_real(programs: Programs, scratch: Path, projects: list[Path], adapter: str | None, repeat: int) -> str:
    results = []
    for project in projects:
        folder = scratch / "project"
        shutil.copytree(project, folder, ignore=shutil.ignore_patterns(".git", ".venv"), ignore_dangling_symlinks=True)
        if (folder / "thimble.yml").exists():
            timed([programs.binary, "remove"], folder)
        try:
            timed([programs.binary, "report", "target"], folder)
        except Failed:
            progress(f"{project} has no run to report on")
            shutil.rmtree(folder / "target", ignore_errors=True)
        try:
            dbt = parse(programs, scratch, repeat)
        except Failed as failure:
            progress(f"dbt cannot parse {project} with DuckDB's adapter: {failure}")
            dbt = None
        name = project.absolute().name
        results.append(measure(programs, name, folder, ["--adapter", adapter] if adapter else [], dbt, repeat))
        shutil.rmtree(folder)
    return tables(results)


def parse(programs: Programs, scratch: Path, repeat: int) -> Cost:
    """Uses a DuckDB profile of its own, so a real project needs neither its adapter nor its secrets."""
    (scratch / "profiles.yml").write_text(PROFILES)
    places = ["--profile", "bench", "--profiles-dir", str(scratch), "--target-path", str(scratch / "parsed")]
    command = [str(programs.dbt), "parse", "--no-partial-parse", *places]
    return min(rounds(repeat, lambda: timed(command, scratch / "project"), lambda cost: cost.seconds))


def measure(programs: Programs, name: str, folder: Path, init: list[str], dbt: Cost | None, repeat: int) -> Result:
    def fastest(program: Path) -> dict[str, Cost]:
        cycles = rounds(repeat, lambda: cycle(program, folder, init), total_seconds)
        return {command: min(costs[command] for costs in cycles) for command in cycles[0]}

    progress(name)
    binary = fastest(programs.binary)
    # A wheel could only add start-up time, which a long run would hide.
    wheel = programs.wheel if total_seconds(binary) < LONG_SECONDS else None
    return Result(name, binary, fastest(wheel) if wheel else {}, dbt)


def cycle(program: Path, folder: Path, init: list[str]) -> dict[str, Cost]:
    """Runs every command once, and leaves the project as it was."""
    costs = {"init": timed([program, "init", *init], folder)}
    costs["check"] = timed([program, "check"], folder, accept=(0, 1))
    costs["plan"] = timed([program, "plan"], folder)
    # A new percentage gives `diff` and `sync` every root to rewrite.
    config = folder / "thimble.yml"
    config.write_text(re.sub(r"(?m)^percent:.*\n", "", config.read_text()) + "\npercent: 17\n")
    costs |= {command: timed([program, command], folder) for command in ["diff", "sync", "remove"]}
    if (folder / "target/run_results.json").exists():
        costs["report"] = timed([program, "report", "target"], folder)
    return costs


def total_seconds(costs: dict[str, Cost]) -> float:
    return sum(cost.seconds for cost in costs.values())


def peak_bytes(costs: dict[str, Cost]) -> int:
    return max(cost.peak_bytes for cost in costs.values())


def tables(results: list[Result]) -> str:
    commands = [f"`{command}`" for command in COMMANDS]
    speed, memory, against = [], [], []
    for result in results:
        costs = [result.binary.get(command) for command in COMMANDS]
        wheel = times(total_seconds(result.wheel) / total_seconds(result.binary)) if result.wheel else "-"
        speed.append([result.name, *(duration(cost.seconds) if cost else "-" for cost in costs), wheel])
        memory.append([result.name, *map(megabytes, [*costs, result.dbt])])
        if dbt := result.dbt:
            ratios = (times(dbt.seconds / cost.seconds) if cost else "-" for cost in costs)
            against.append([result.name, duration(dbt.seconds), *ratios])
    sections = [
        table("Times faster than `dbt parse`", ["project", "`dbt parse`", *commands], against) if against else "",
        table("Time", ["project", *commands, "wheel / binary"], speed),
        table("Peak memory", ["project", *commands, "`dbt parse`"], memory),
    ]
    return "\n\n".join(filter(None, sections))


def megabytes(cost: Cost | None) -> str:
    return f"{cost.peak_bytes / 1e6:,.0f} MB" if cost else "-"


def growth_row(shape: str, smaller: tuple[int, Result], larger: tuple[int, Result]) -> list[str]:
    """A step that is not tenfold is scaled to one, as a power law."""
    (few, before), (many, after) = smaller, larger
    ratios = [after.binary[command].seconds / before.binary[command].seconds for command in COMMANDS]
    ratios.append(peak_bytes(after.binary) / peak_bytes(before.binary))
    return [f"{shape}, {few:,} to {many:,}", *(times(ratio ** (1 / math.log10(many / few))) for ratio in ratios)]
