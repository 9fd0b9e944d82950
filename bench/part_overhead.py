"""How much the generated files slow dbt down on the production target."""

import json
import shutil
import subprocess
from pathlib import Path

from measure import duration, progress, rounds, table, timed, times
from programs import Programs
from shapes import Project, wide

# In this order, the second finds the cache that the first leaves.
COMMANDS = [["parse", "--no-partial-parse"], ["parse"], ["compile", "--no-partial-parse"]]


def run(programs: Programs, scratch: Path, models: int, tables: int, repeat: int) -> str:
    # The second project has just the models it takes to read and join every table.
    projects = [wide(models), wide(2 * tables, tables)]
    rows = [row for n, project in enumerate(projects) for row in compare(programs, scratch / str(n), project, repeat)]
    return table("dbt on the production target", ["project", "command", "before", "after", "after / before"], rows)


def compare(programs: Programs, scratch: Path, project: Project, repeat: int) -> list[list[str]]:
    before, after = scratch / "before", scratch / "after"
    project.write(before)
    shutil.copytree(before, after)
    timed([programs.binary, "init"], after)
    plan = json.loads(subprocess.check_output([programs.binary, "plan", "--format", "json", "--project-dir", after]))
    sampled = sum(entry["sample"] is not None for entry in plan["tables"])
    name = f"{len(project.models):,} models, {sampled:,} sampled tables"

    def row(command: list[str]) -> list[str]:
        def both() -> list[float]:
            return [timed([programs.dbt, *command, "--target", "prod"], folder).seconds for folder in (before, after)]

        progress(f"{name}: dbt {' '.join(command)}")
        old, new = map(min, zip(*rounds(repeat, both, lambda pair: pair[0]), strict=True))
        return [name, f"`dbt {' '.join(command)}`", duration(old), duration(new), times(new / old)]

    return [row(command) for command in COMMANDS]
