#!/usr/bin/env python3
"""Compares the source columns of dbt-thimble's joins with sqlglot's lineage, on any dbt project.

sqlglot traces both sides of each equality in a join down to source columns. Each pair should be
part of one of our joins, or stand in a model for which we name a gap. Needs sqlglot.
"""

import argparse
import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.lineage import Node, lineage
from sqlglot.optimizer.scope import Scope, traverse_scope

# A source as `source.table`, and one of its columns.
Column = tuple[str, str]


class Project:
    def __init__(self, binary: str, folder: Path, flags: list[str]) -> None:
        self.binary, self.folder, self.flags = binary, folder, flags
        self.plan = json.loads(self.run("plan", "--format", "json"))
        self.sources = {table["id"].lower() for table in self.plan["tables"]}
        self.dialect = self.plan["adapter"]
        self.query = cache(self.parse)
        self.origins = cache(self.trace)

    def run(self, *arguments: str) -> str:
        command = [self.binary, *arguments, *self.flags]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False).stdout

    def parse(self, model: str) -> exp.Expr | None:
        sql = self.run("render", model).split("-- On an incremental run:")[0]
        try:
            return sqlglot.parse_one(sql, read=self.dialect) if sql else None
        except SqlglotError:
            return None

    def trace(self, relation: str, column: str) -> frozenset[Column]:
        if relation.lower() in self.sources:
            return frozenset([(relation.lower(), column.lower())])
        query = self.query(relation)
        return frozenset(self.through(query, column)) if query else frozenset()

    def through(self, query: exp.Expr, column: str) -> set[Column]:
        """The source columns behind a column of a query. A `*` over a table passes the name on."""
        try:
            root = lineage(column, query.copy(), schema={}, dialect=self.dialect)
        except SqlglotError:
            if not isinstance(query, exp.Select) or not query.is_star:
                return set()
            return self.through(query.select(exp.column(column), append=False), column)
        return self.leaves(root, column) if isinstance(root, Node) else set()

    def leaves(self, node: Node, column: str) -> set[Column]:
        """sqlglot's lineage loses the name at a `*`, so `column` is the one that was last asked for."""
        name = node.name.split(".")[-1].strip('"`')
        if isinstance(node.expression, exp.Table):
            relation = ".".join(part.name for part in node.expression.parts)
            return set(self.origins(relation, column if name == "*" else name))
        used = [found.name for found in node.expression.find_all(exp.Column) if not found.is_star] or [column]
        return {leaf for below in node.downstream for name in used for leaf in self.leaves(below, name)}

    def side(self, query: exp.Expr, scope: Scope, column: exp.Column) -> set[Column]:
        """Traces a column of a join's condition by selecting it in place of the select's own items."""
        if not isinstance(scope.expression, exp.Select):
            return set()
        probe = scope.expression.select(column.copy(), append=False)
        for clause in ["where", "group", "having", "qualify", "order"]:
            probe.set(clause, None)
        if isinstance(query, exp.Query) and query.ctes and scope.expression is not query:
            probe.set("with_", exp.With(expressions=[cte.copy() for cte in query.ctes]))
        return self.through(probe, column.name)

    def equalities(self, model: str) -> Iterator[tuple[str, set[Column], set[Column]]]:
        query = self.query(model)
        if query is None:
            return
        for scope in traverse_scope(query):
            for join in scope.expression.args.get("joins", []):
                condition = join.args.get("on")
                for equality in condition.find_all(exp.EQ) if condition else []:
                    left, right = equality.left, equality.right
                    if isinstance(left, exp.Column) and isinstance(right, exp.Column):
                        yield equality.sql(), self.side(query, scope, left), self.side(query, scope, right)

    def joined_pairs(self) -> set[frozenset[Column]]:
        pairs = set()
        for join in self.plan["joins"]:
            sides = [
                re.match(r"([^(]+)\((.*)\)", side.lower())
                for side in re.split(r"(?<=\)) -> ", join["rule"], maxsplit=1)
            ]
            left, right = ([(side[1], word) for word in re.findall(r"\w+", side[2])] if side else [] for side in sides)
            pairs |= {frozenset([a, b]) for a in left for b in right}
        return pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--binary", default="dbt-thimble")
    parser.add_argument("--models", default="models/**/*.sql", help="a pattern of files in the project")
    options, flags = parser.parse_known_args()
    project = Project(options.binary, options.project, flags)
    pairs, with_gap = project.joined_pairs(), {gap["model"] for gap in project.plan["gaps"]}
    counts: Counter[str] = Counter()
    for path in sorted(options.project.glob(options.models)):
        if not re.search(r"\bjoin\b", path.read_text(), re.IGNORECASE):
            continue
        for text, left, right in project.equalities(path.stem):
            theirs = {frozenset([a, b]) for a in left for b in right if a[0] != b[0]}
            if not theirs or left & right:
                verdict = "within one table, or not traced by sqlglot"
            elif theirs & pairs:
                verdict = "the same columns"
            elif path.stem in with_gap:
                verdict = "in a model with a gap"
            else:
                verdict = "different"
                print(f"{path.stem}: {text}: {sorted(left)[:3]} = {sorted(right)[:3]}")
            counts[verdict] += 1
    for verdict, count in counts.most_common():
        print(f"{count:5} {verdict}")


if __name__ == "__main__":
    main()
