"""The half of compare-runs that lives inside Airflow: observe_dags.py HTTP_PORT OUTPUT CASE..."""

import importlib.util
import json
import os
import shutil
import sys
import urllib.request
from datetime import datetime, timezone
from pathlib import Path

from airflow import DAG
from airflow.utils.session import create_session
from sqlalchemy import text

HTTP_PORT, OUTPUT, *CASES = sys.argv[1:]
DAGS = Path(os.environ["AIRFLOW_HOME"], "dags")
SCHEMA = Path(__file__).resolve().parent.parent / "cases/schema.sql"
LOGICAL_DATE = datetime(2024, 3, 1, tzinfo=timezone.utc)


def clickhouse(sql: str) -> str:
    with urllib.request.urlopen(f"http://127.0.0.1:{HTTP_PORT}/", sql.encode(), timeout=60) as reply:
        return reply.read().decode(errors="backslashreplace")


def user_tables() -> list[str]:
    return clickhouse(
        "SELECT database || '.' || name FROM system.tables"
        " WHERE lower(database) NOT IN ('system', 'information_schema')"
    ).split()


def reset_server() -> None:
    for table in user_tables():
        clickhouse(f"DROP TABLE {table} SYNC")
    for statement in filter(str.strip, SCHEMA.read_text().split(";\n")):
        clickhouse(statement)


def load(case: str) -> DAG:
    """Make the case the only thing in the DAGs folder, since Airflow 3 parses all of it for each run."""
    for name, module in list(sys.modules.items()):
        if module and str(vars(module).get("__file__") or vars(module).get("__path__")).count(str(DAGS)):
            del sys.modules[name]
    shutil.rmtree(DAGS, ignore_errors=True)
    shutil.copytree(case, DAGS)
    importlib.invalidate_caches()
    return next(value for value in vars(importlib.import_module("dag")).values() if isinstance(value, DAG))


def observe(case: str) -> dict:
    reset_server()
    dag = load(case)
    run = dag.test(LOGICAL_DATE) if hasattr(dag, "get_dagrun") else dag.test(logical_date=LOGICAL_DATE)
    with create_session() as session:
        where = {"dag": run.dag_id}
        states = session.execute(text("SELECT task_id, map_index, state FROM task_instance WHERE dag_id = :dag"), where)
        seen = {f"state of {task}[{index}]": state for task, index, state in states}
        values = session.execute(
            text("SELECT task_id, map_index, value FROM xcom WHERE dag_id = :dag AND task_id LIKE 'see%'"), where
        )
        seen |= {f"value of {task}[{index}]": str(value) for task, index, value in values}
    return seen | {table: sorted(clickhouse(f"SELECT * FROM {table}").splitlines()) for table in user_tables()}


def add_legacy_modules() -> None:
    """The modules of plugin 0.11 have other names than those of 1.x, so one package can hold both."""
    for group in "hooks", "operators", "sensors":
        package = importlib.import_module(f"airflow_clickhouse_plugin.{group}")
        package.__path__ = [*package.__path__, f"{sys.prefix}/plugin-0.11/airflow_clickhouse_plugin/{group}"]
    # Airflow 3 has dropped this decorator, which did nothing in Airflow 2.
    decorators = importlib.import_module("airflow.utils.decorators")
    vars(decorators).setdefault("apply_defaults", lambda function: function)


if importlib.util.find_spec("airflow_clickhouse_plugin"):
    add_legacy_modules()
sys.path.insert(0, str(DAGS))
observed = {}
for case in CASES:
    try:
        observed[Path(case).name] = observe(case)
    except Exception as error:  # a DAG that cannot load is a result like any other
        observed[Path(case).name] = {"error": f"{type(error).__name__}: {error}"}
Path(OUTPUT).write_text(json.dumps(observed))
os._exit(0)  # Airflow 3 leaves the threads of its in-process API server running
