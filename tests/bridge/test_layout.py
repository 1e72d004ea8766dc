"""clickshift joins the parts into one file, and keeps only what is used. These are the rules that let it."""

import ast
import subprocess
import sys
import unittest
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

from sides import bridge

FOLDER = Path(bridge.__file__).parent
PARTS = {path.stem: ast.parse(path.read_text()).body[1:] for path in FOLDER.glob("[a-z]*.py")}


def bindings(part: str, statement: ast.stmt) -> list[tuple[str, str]]:
    """The names that a top-level statement binds, each with where its value comes from."""
    if isinstance(statement, ast.ImportFrom):
        return [(one.asname or one.name, f"{statement.module}.{one.name}") for one in statement.names]
    if isinstance(statement, ast.Import):
        return [(one.name, one.name) for one in statement.names]
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        return [(statement.name, f"{part}.{statement.name}")]
    (target,) = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    return [(target.id, f"{part}.{target.id}")]


class Layout(unittest.TestCase):
    def test_a_name_means_one_thing_in_all_parts(self):
        meanings = {pair for part, body in PARTS.items() for statement in body for pair in bindings(part, statement)}
        self.assertEqual([name for name, count in Counter(name for name, _ in meanings).items() if count > 1], [])

    def test_parts_import_each_other_in_one_direction(self):
        needs = {part: {one.module for one in body if getattr(one, "level", 0)} for part, body in PARTS.items()}
        self.assertEqual(set(TopologicalSorter(needs).static_order()), set(PARTS))

    def test_the_plugin_is_never_named(self):
        self.assertEqual([path for path in FOLDER.glob("*.py") if "clickhouse_plugin" in path.read_text()], [])

    def test_an_import_loads_nothing_that_only_a_task_needs(self):
        heavy = "{'clickhouse_connect', 'pandas', 'airflow.providers.clickhousedb.hooks.clickhouse'}"
        code = f"import sys, clickhouse_calls; sys.exit(bool({heavy} & set(sys.modules)))"
        self.assertEqual(subprocess.call([sys.executable, "-B", "-c", code]), 0)
