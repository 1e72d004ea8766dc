"""The XComs of one DAG run, stored as Airflow would store them."""

from __future__ import annotations

import importlib
import json
from typing import Any

from .job import JOB
from .trace import Obstacle
from .versions import IS_AIRFLOW_2

RETURN_VALUE = "return_value"
# By task id, then key, then map index.
Stored = dict[str, dict[str, dict[int, str]]]

if IS_AIRFLOW_2:
    CODEC = importlib.import_module("airflow.utils.json")
else:
    try:
        CODEC = importlib.import_module("airflow.sdk.serde")
    except ModuleNotFoundError:  # before Airflow 3.2
        CODEC = importlib.import_module("airflow.serialization.serde")


def encode(value: Any) -> str:
    return json.dumps(value, cls=CODEC.XComEncoder) if IS_AIRFLOW_2 else json.dumps(CODEC.serialize(value))


def decode(text: str) -> Any:
    return json.loads(text, cls=CODEC.XComDecoder) if IS_AIRFLOW_2 else CODEC.deserialize(json.loads(text))


def shown(text: str) -> str:
    """As Python spells the value, unless that would leave parts out."""
    try:
        return text if "pandas." in text or "numpy." in text else repr(decode(text))
    except Exception:
        return text


class XComs:
    def __init__(self, task: Any, stored: Stored, unfinished: set[str]) -> None:
        self._task, self._stored, self._unfinished = task, stored, unfinished
        self.pushed = stored.setdefault(task.task_id, {})

    def push(self, key: str, value: Any, map_index: int) -> None:
        self.pushed.setdefault(key, {})[map_index] = encode(value)

    def pull(
        self, task_ids: Any = None, dag_id: str | None = None, key: str | None = RETURN_VALUE, **options: Any
    ) -> Any:
        key, default, index = key or RETURN_VALUE, options.get("default"), options.get("map_indexes")
        if task_ids is not None and not isinstance(task_ids, str):
            return [self.pull(task_id, dag_id, key, **options) for task_id in task_ids]
        if task_ids is None:
            pushers = [task_id for task_id, keys in self._stored.items() if key in keys]
            task_ids = pushers[-1] if pushers and IS_AIRFLOW_2 else self._task.task_id
        is_ours = dag_id in (None, self._task.dag_id)
        values = self._stored.get(task_ids, {}).get(key, {}) if is_ours else {}
        if values:
            if isinstance(index, int) and -1 not in values:
                return decode(values[index]) if index in values else default
            return decode(values[-1]) if -1 in values else [decode(values[it]) for it in sorted(values)]
        name = task_ids if key == RETURN_VALUE else f"{task_ids}:{key}"
        for candidate in (f"{dag_id or self._task.dag_id}.{name}", name):
            if candidate in JOB.xcoms:
                return JOB.xcoms[candidate]
        if task_ids in self._unfinished or not is_ours:
            raise Obstacle(f"it needs the XCom {name}, from a task that did not finish here")
        return default
