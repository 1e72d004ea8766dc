"""Loads Airflow once, then observes both sides at the same time."""

from __future__ import annotations

import importlib.util
import os
import sys

from . import network
from .job import JOB, Side

PACKAGES = {
    "airflow": "apache-airflow",
    "airflow_clickhouse_plugin": "airflow-clickhouse-plugin",
    "clickhouse_driver": "clickhouse-driver",
    "airflow.providers.clickhousedb": "apache-airflow-providers-clickhousedb",
}
MISSING_PACKAGES = 3


def is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def main() -> int:
    network.block()
    vendored = {"airflow_clickhouse_plugin"} if JOB.plugin_is_vendored else set()
    missing = [package for module, package in PACKAGES.items() if module not in vendored and not is_installed(module)]
    if missing:
        (JOB.folder / "missing").write_text(" ".join(missing))
        return MISSING_PACKAGES

    import airflow

    from . import supervisor

    (JOB.folder / "airflow").write_text(airflow.__version__)
    supervisor.warm_up()
    earlier = supervisor.fork(lambda: supervisor.observe(Side.BEFORE))
    supervisor.observe(Side.AFTER)
    return os.waitstatus_to_exitcode(os.waitpid(earlier, 0)[1])


if __name__ == "__main__":
    code = main()
    sys.stderr.flush()
    os._exit(code)  # Airflow takes a second to shut down, and has nothing to save.
