"""Parses statements in one warehouse's dialect.

Reads {"dialect": ..., "statements": [...]}, and prints for each statement its error, or null.
"""

import json
import sys

import sqlglot


def error(statement: str, dialect: str) -> str | None:
    try:
        sqlglot.parse_one(statement, read=dialect)
    except sqlglot.errors.SqlglotError as problem:
        return str(problem)
    return None


given = json.load(sys.stdin)
json.dump([error(statement, given["dialect"]) for statement in given["statements"]], sys.stdout)
