"""The context of one task instance, made without a metadata database."""

from __future__ import annotations

import importlib
import json
from types import SimpleNamespace
from typing import Any

import pendulum
from airflow.hooks.base import BaseHook

from . import backend
from .job import JOB
from .versions import IS_AIRFLOW_2, module
from .xcoms import XComs

MACROS = module("airflow.macros", "airflow.sdk.execution_time.macros")
DATE = pendulum.datetime(*map(int, JOB.date.split("-")))  # type: ignore[arg-type]


class Lookup:
    """`var.value`, `var.json` or `conn`."""

    def __init__(self, find: Any) -> None:
        self._find = find

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._find(name)

    def get(self, name: str, *default: Any, **named_default: Any) -> Any:
        try:
            return self._find(name)
        except KeyError:
            for value in (*default, *named_default.values()):
                return value
            raise


def _variable(name: str) -> str:
    value = backend.variable(name)
    if value is None:
        raise KeyError(f"Variable {name} does not exist")
    return value


def _stamps(prefix: str, days: int) -> dict[str, str]:
    day = DATE.add(days=days).to_date_string()
    return {f"{prefix}ds": day, f"{prefix}ds_nodash": day.replace("-", "")}


DATES: dict[str, Any] = {
    **_stamps("", 0),
    "ts": DATE.isoformat(),
    "ts_nodash": DATE.strftime("%Y%m%dT%H%M%S"),
    "ts_nodash_with_tz": DATE.strftime("%Y%m%dT%H%M%S%z"),
    "logical_date": DATE,
    "data_interval_start": DATE,
    "data_interval_end": DATE.add(days=1),
    "prev_data_interval_start_success": DATE.subtract(days=1),
    "prev_data_interval_end_success": DATE,
    "prev_start_date_success": DATE,
    "prev_end_date_success": DATE,
}
if IS_AIRFLOW_2:
    DATES |= _stamps("prev_", -1) | _stamps("next_", 1) | _stamps("yesterday_", -1) | _stamps("tomorrow_", 1)
    DATES |= {"execution_date": DATE, "next_execution_date": DATE.add(days=1)}
    DATES |= dict.fromkeys(("prev_execution_date", "prev_execution_date_success"), DATE.subtract(days=1))


def make(task: Any, map_index: int, xcoms: XComs) -> dict[str, Any]:
    run = {"dag_id": task.dag_id, "run_id": f"scheduled__{DATES['ts']}", "start_date": DATE, **DATES}
    instance = SimpleNamespace(**run, task=task, task_id=task.task_id, map_index=map_index, xcoms=xcoms)
    vars(instance).update(try_number=1, max_tries=task.retries, log_url="", hostname="worker", state="running")
    instance.xcom_pull = xcoms.pull
    instance.xcom_push = lambda key, value, **_: xcoms.push(key, value, map_index)
    values = {
        **DATES,
        "conn": Lookup(BaseHook.get_connection),
        "dag": task.dag,
        "dag_run": SimpleNamespace(**run, conf={}, run_type="scheduled", run_after=DATE, external_trigger=False),
        "inlets": task.inlets,
        "macros": MACROS,
        "outlets": task.outlets,
        "params": {**task.dag.params.dump(), **task.params.dump()},
        "run_id": run["run_id"],
        "task": task,
        "task_instance": instance,
        "task_instance_key_str": f"{task.dag_id}__{task.task_id}__{DATES['ds_nodash']}",
        "test_mode": False,
        "ti": instance,
        "var": {"value": Lookup(_variable), "json": Lookup(lambda name: json.loads(_variable(name)))},
    }
    if IS_AIRFLOW_2:
        values["conf"] = importlib.import_module("airflow.configuration").conf
    return values
