"""Runs the statements on standard input against a DuckDB file, and prints the last one's rows as JSON."""

import json
import sys

import duckdb

with duckdb.connect(sys.argv[1]) as connection:
    result = connection.execute(sys.stdin.read())
    names = [column[0] for column in result.description or []]
    json.dump([dict(zip(names, row, strict=True)) for row in result.fetchall()], sys.stdout, default=str)
