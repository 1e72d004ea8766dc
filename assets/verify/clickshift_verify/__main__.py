"""Loads Airflow once, then shares the DAG files among lanes. Each line on standard output is one JSON event."""

from __future__ import annotations

import gc
import importlib.metadata
import importlib.util
import json
import logging
import multiprocessing
import os
import sys
import time
import zoneinfo
from datetime import datetime
from typing import Any

from .job import JOB, Side

PACKAGES = {
    "airflow": "apache-airflow",
    "airflow_clickhouse_plugin": "airflow-clickhouse-plugin",
    "clickhouse_driver": "clickhouse-driver",
    "airflow.providers.clickhousedb": "apache-airflow-providers-clickhousedb",
}
# What most tasks would otherwise import for themselves.
WARM = (
    "airflow.providers.common.sql.operators.sql",
    "airflow.providers.common.sql.sensors.sql",
    "airflow.providers.clickhousedb.hooks.clickhouse",
    "airflow.operators.python",
    "airflow.providers.standard.decorators.python",
    "clickhouse_connect.dbapi.cursor",
    "pandas",
)
EVENTS = os.fdopen(os.dup(1), "w", encoding="utf-8")
TURN = multiprocessing.Lock()


def report(kind: str, content: Any) -> None:
    with TURN:
        print(json.dumps({kind: content}), file=EVENTS, flush=True)


def is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def missing_packages() -> list[str]:
    vendored = {"airflow_clickhouse_plugin"} if JOB.plugin_is_vendored else set()
    missing = [package for module, package in PACKAGES.items() if module not in vendored and not is_installed(module)]
    engines = [found.version for found in importlib.metadata.distributions(name="chdb-core")]
    return missing + ([] if JOB.engine_version in engines[:1] else [f"chdb-core=={JOB.engine_version}"])


def worker_zone() -> str:
    """One that differs from the server's, so that a time which depends on either shows."""
    offset = datetime.fromisoformat(JOB.date).replace(tzinfo=zoneinfo.ZoneInfo(JOB.server_zone)).utcoffset()
    return "<-03>3" if offset and offset.total_seconds() == 9 * 3600 else "<+09>-9"


def warm_up() -> None:
    from airflow.hooks.base import BaseHook

    from . import backend, routing, tasks

    for name in filter(is_installed, WARM):
        importlib.import_module(name)
    routing.install()
    tasks.install()
    backend.install()
    backend.Backend.clickhouse_ids = {"warm_up"}
    BaseHook.get_connection("warm_up").get_hook()
    logging.disable()
    gc.freeze()


def main() -> int:
    os.dup2(2, 1)
    try:
        os.environ["TZ"] = worker_zone()
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        if not missing_packages():
            report("error", f"{JOB.server_zone} is not a time zone: give one such as Europe/Berlin")
            return 1
    time.tzset()
    if missing := missing_packages():
        report("missing", missing)
        return 1

    import airflow

    from . import ddl, lane, loading, processes

    warm_up()
    files = {side: loading.dag_files(side) for side in Side}
    paths = sorted({*files[Side.BEFORE], *files[Side.AFTER]})
    report("started", {"airflow": airflow.__version__, "files": len(paths)})
    sources, taken = ddl.find(), multiprocessing.Value("i", 0)

    def next_path() -> str | None:
        with taken.get_lock():
            taken.value += 1
            return paths[taken.value - 1] if taken.value <= len(paths) else None

    def work() -> None:
        lane.run(iter(next_path, None), files, sources, report)

    lanes = [processes.fork(work) for _ in range(min(JOB.lanes, len(paths)))]
    return max((os.waitpid(pid, 0)[1] != 0 for pid in lanes), default=0)


if __name__ == "__main__":
    code = main()
    sys.stderr.flush()
    os._exit(code)  # Airflow takes a second to shut down, and has nothing to save.
