"""The template context of one run, made without a metadata database."""

from __future__ import annotations

import importlib
import json
from types import SimpleNamespace
from typing import Any

import airflow
import jinja2
import pendulum
from airflow.hooks.base import BaseHook

from .job import JOB, NotSupplied
from .stand_ins import Backend

IS_AIRFLOW_2 = airflow.__version__.startswith("2.")
MACROS = importlib.import_module("airflow.macros" if IS_AIRFLOW_2 else "airflow.sdk.execution_time.macros")
DATE = pendulum.datetime(*map(int, JOB.date.split("-")))  # type: ignore[arg-type]


class Lookup:
    """`var.value`, `var.json` or `conn`."""

    def __init__(self, find: Any) -> None:
        self._find = find

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._find(name)

    def get(self, name: str, *_default: Any, **_named_default: Any) -> Any:
        return self._find(name)


class TaskInstance(SimpleNamespace):
    def xcom_pull(self, task_ids: Any = None, dag_id: str | None = None, key: str | None = None, **_: Any) -> Any:
        if isinstance(task_ids, (list, tuple)):
            return [self.xcom_pull(task_id, dag_id, key) for task_id in task_ids]
        name = task_ids if key in (None, "return_value") else f"{task_ids or ''}:{key}"
        for candidate in (f"{dag_id or self.dag_id}.{name}", name):
            if candidate in JOB.xcoms:
                return JOB.xcoms[candidate]
        raise NotSupplied(f"it needs the XCom {name}")

    def xcom_push(self, *_args: Any, **_kwargs: Any) -> None:
        """Each task is observed alone, so nothing reads what it pushes."""


def answer_xcoms_from_context() -> None:
    module = "airflow.models.xcom_arg" if IS_AIRFLOW_2 else "airflow.sdk.definitions.xcom_arg"

    def resolve(self: Any, context: Any, *_args: Any, **_kwargs: Any) -> Any:
        return context["ti"].xcom_pull(self.operator.task_id, key=self.key)

    importlib.import_module(module).PlainXComArg.resolve = resolve


def compile_plain_text_once() -> None:
    """Airflow compiles every string as a template, the same connection id and database for task after task."""
    compile_template = jinja2.Environment.compile
    known: dict[tuple[Any, ...], Any] = {}

    def compile_or_recall(self: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        if args or kwargs or not isinstance(source, str) or "{" in source:
            return compile_template(self, source, *args, **kwargs)
        key = (type(self), self.lexer, source)
        if key not in known:
            known[key] = compile_template(self, source)
        return known[key]

    jinja2.Environment.compile = compile_or_recall  # type: ignore[method-assign]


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


def make(task: Any, map_index: int) -> dict[str, Any]:
    run = {"dag_id": task.dag_id, "run_id": f"scheduled__{DATES['ts']}", "start_date": DATE, **DATES}
    instance = TaskInstance(**run, task=task, task_id=task.task_id, map_index=map_index, try_number=1)
    variable = Backend().get_variable
    return {
        **DATES,
        "conn": Lookup(BaseHook.get_connection),
        "dag": task.dag,
        "dag_run": SimpleNamespace(**run, conf={}, run_type="scheduled"),
        "inlets": task.inlets,
        "macros": MACROS,
        "outlets": task.outlets,
        "params": {**task.dag.params.dump(), **task.params.dump()},
        "run_id": run["run_id"],
        "task": task,
        "task_instance": instance,
        "task_instance_key_str": f"{task.dag_id}__{task.task_id}__{DATES['ds_nodash']}",
        "ti": instance,
        "var": {"value": Lookup(variable), "json": Lookup(lambda name: json.loads(variable(name) or ""))},
    }
