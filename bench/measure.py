"""Times commands, and writes the results as Markdown."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# Runs this long vary little, and repeating them would make the benchmark too slow to rerun.
LONG_SECONDS = 5


class Failed(SystemExit):
    """A command failed. Unless caught, this ends the benchmark with what the command printed."""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_bytes: int


def timed(command: Sequence[str | Path], folder: Path, accept: Sequence[int] = (0,)) -> Cost:
    """Runs a command in a folder, free of the user's own dbt settings."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("DBT_", "THIMBLE"))}
    stopwatch = [sys.executable, "-I", "-S", str(Path(__file__).with_name("stopwatch.py"))]
    with tempfile.TemporaryFile("w+") as output:
        figures = subprocess.check_output(
            [*stopwatch, *command], cwd=folder, env=environment | {"DO_NOT_TRACK": "1"}, stderr=output, text=True
        )
        seconds, peak_bytes, status = figures.split()
        if int(status) not in accept:
            output.seek(0)
            raise Failed(f"{' '.join(map(str, command))} ended with status {status}:\n{output.read()[-3000:]}")
    return Cost(float(seconds), int(peak_bytes))


def rounds(repeat: int, once: Callable[[], T], seconds: Callable[[T], float]) -> list[T]:
    """The results of `repeat` calls, or of one if it was long."""
    first = once()
    return [first, *(once() for _ in range(repeat - 1 if seconds(first) < LONG_SECONDS else 0))]


def progress(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column names the row, and the others hold figures."""
    rule = ["---", *["--:"] * (len(headings) - 1)]
    return "\n".join([f"### {title}", "", *(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])])


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.{2 if seconds < 10 else 1}f} s"


def times(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 3 else 1 if ratio < 30 else 0}f}x"


def share(part: int, whole: int) -> str:
    """Only an exact match is 100%."""
    if not whole:
        return "-"
    return "100%" if part == whole else f"{min(part / whole, 0.999):.{2 if part < whole / 100 else 1}%}"
