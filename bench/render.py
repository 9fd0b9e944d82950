"""Compares the SQL that dbt-thimble reads for each model with what `dbt compile` gives.

Usage: python bench/render.py PROJECT [--binary FILE] [--dbt FILE] [--profiles-dir DIR] [--show N]

Spaces, comments, case and the quotes of names do not count. Build the project first, so that macros
which ask the warehouse for columns get them. The exit status is 1 if any model differs.
"""

import argparse
import difflib
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
TOKEN = re.compile(r"--[^\n]*|/\*.*?\*/|('(?:[^']|'')*'|\w+|[^\s\"`])", re.DOTALL)
LATER_QUERY = re.compile(r"^-- (?:On an incremental run|If .*):$", re.MULTILINE)

SAME = "same"
UNKNOWN = "same, apart from what we mark as unknown or write as *"
DIFFERENT = "different"
NOT_RENDERED = "not rendered"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--binary", type=Path, default=REPOSITORY / "target/release/dbt-thimble")
    parser.add_argument("--dbt", default="dbt")
    parser.add_argument("--profiles-dir", type=Path)
    parser.add_argument("--show", type=int, default=3, help="how many differences to print for each model")
    args = parser.parse_args()
    flags = ["--profiles-dir", str(args.profiles_dir.resolve())] if args.profiles_dir else []

    manifest = compiled_manifest(args.dbt, args.project, flags)
    names, twins = relation_names(manifest)
    verdicts: Counter[str] = Counter()
    for node in manifest["nodes"].values():
        if node["resource_type"] != "model" or node["language"] != "sql" or not node.get("compiled_code"):
            continue
        name = model_name(node, manifest)
        command = [str(args.binary.resolve()), "render", name, *flags]
        ours = subprocess.run(command, cwd=args.project, capture_output=True, text=True, check=False)
        if ours.returncode != 0:
            verdicts[NOT_RENDERED] += 1
            print(f"{name}: {ours.stderr.splitlines()[0]}")
            continue
        own_tokens = tokens(with_names(LATER_QUERY.split(ours.stdout)[0], twins))
        real_tokens = tokens(with_names(node["compiled_code"], names))
        found = differences(own_tokens, real_tokens)
        verdicts[DIFFERENT if found else SAME if own_tokens == real_tokens else UNKNOWN] += 1
        for own, real in found[: args.show]:
            print(f"{name}:\n  ours  {own[:150]}\n  dbt   {real[:150]}")
    for verdict in [SAME, UNKNOWN, DIFFERENT, NOT_RENDERED]:
        print(f"{verdicts[verdict]:5}  {verdict}")
    return 1 if verdicts[DIFFERENT] or verdicts[NOT_RENDERED] else 0


def compiled_manifest(dbt: str, project: Path, flags: list[str]) -> Any:
    """Compiles a full build, and leaves the project's own target and logs alone."""
    with tempfile.TemporaryDirectory() as folder:
        command = [dbt, "compile", "--quiet", "--full-refresh", "--no-inject-ephemeral-ctes", *flags]
        command += ["--select", "resource_type:model", "--target-path", folder, "--log-path", folder]
        outcome = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
        if outcome.returncode != 0:
            sys.exit(f"dbt compile failed:\n{outcome.stdout}{outcome.stderr}")
        return json.loads(Path(folder, "manifest.json").read_text())


def model_name(node: Any, manifest: Any) -> str:
    """As `render` takes and prints it: `orders`, or `finance.orders.v2`."""
    is_own = node["package_name"] == manifest["metadata"]["project_name"]
    package = "" if is_own else f"{node['package_name']}."
    version = f".v{node['version']}" if node.get("version") else ""
    return f"{package}{node['name']}{version}"


def relation_names(manifest: Any) -> tuple[dict[str, str], dict[str, str]]:
    """Our name for each relation, by dbt's. Then the sources that are a seed or model too, each with its name."""
    names, twins = {}, {}
    for node in manifest["nodes"].values():
        if node["resource_type"] in ["model", "seed", "snapshot"]:
            names[node["relation_name"] or f"__dbt__cte__{node['name']}"] = model_name(node, manifest)
    for source in manifest["sources"].values():
        own = f"{source['source_name']}.{source['name']}"
        if names.setdefault(source["relation_name"], own) != own:
            twins[own] = names[source["relation_name"]]
    return names, twins


def with_names(sql: str, names: dict[str, str]) -> str:
    for real in sorted(names, key=len, reverse=True):
        sql = sql.replace(real, names[real])
    return sql


def tokens(sql: str) -> list[str]:
    return [token.lower() for token in TOKEN.findall(sql) if token]


def differences(own: list[str], real: list[str]) -> list[tuple[str, str]]:
    """The stretches that differ, unless dbt's SQL is ours with its unknown parts filled in."""
    if fits(known_pieces(own), " ".join(real).split(" ")):
        return []
    found = []
    for kind, start, end, real_start, real_end in difflib.SequenceMatcher(None, own, real, False).get_opcodes():
        if kind != "equal" and own[start:end] != ["*"]:
            before = " ".join(own[max(start - 3, 0) : start])
            found.append((f"{before} {' '.join(own[start:end])}", f"{before} {' '.join(real[real_start:real_end])}"))
    return found or [(" ".join(own), " ".join(real))]


def known_pieces(own: list[str]) -> list[str]:
    """The text between the unknown parts: `thimble_opaque(...)`, other `thimble_` words, and a selected `*`."""
    # Our date spine is one unknown column, and dbt's a whole query.
    spine = r"select thimble_opaque \( \) as (date_\w+|generated_number)"
    own = re.sub(spine, "thimble_query", " ".join(own)).split(" ")
    pieces: list[list[str]] = [[]]
    depth, is_excluding = 0, False
    for previous, token in zip(["", *own], own, strict=False):
        if previous == "*" and token in ["exclude", "except"]:
            is_excluding = True
        elif depth or (token == "(" and (previous == "thimble_opaque" or is_excluding)):
            is_excluding = False
            depth += (token == "(") - (token == ")")
        elif "thimble_" in token or (token == "*" and previous in ["select", ",", "."]):
            pieces.append([])
        else:
            pieces[-1].append(token)
    return ["".join(f" {token} " for token in piece) for piece in pieces]


def fits(pieces: list[str], real: list[str]) -> bool:
    text = "".join(f" {token} " for token in real)
    if len(pieces) == 1:
        return text == pieces[0]
    first, *middle, last = pieces
    if not text.startswith(first):
        return False
    at = len(first)
    for piece in middle:
        found = text.find(piece, at)
        if found < 0:
            return False
        at = found + len(piece)
    return text[at:].endswith(last)


if __name__ == "__main__":
    sys.exit(main())
