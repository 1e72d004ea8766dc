"""A secrets backend: ClickHouse connections lead to the throwaway server, and others nowhere."""

from __future__ import annotations

import json
import os
import sys
import traceback
from typing import Any, ClassVar

from airflow.secrets.base_secrets import BaseSecretsBackend

from . import routing, trace
from .job import JOB, Side
from .outline import CLICKHOUSE_MODULES

# Those that were supplied, and those that tasks of this DAG run have set.
variables: dict[str, Any] = dict(JOB.variables)


def variable(key: str) -> str | None:
    if key in variables:
        return variables[key] if isinstance(variables[key], str) else json.dumps(variables[key])
    value = os.environ.get(f"AIRFLOW_VAR_{key.upper()}")
    if value is None:
        trace.current.lacks.append(f"it needs the Variable {key}")
    return value


def install() -> None:
    """Lets tasks set Variables, though there is no metadata database."""

    def store(key: str, value: Any, description: Any = None, serialize_json: bool = False, **_: Any) -> None:
        variables[key] = json.dumps(value) if serialize_json else str(value)

    __import__("airflow.models.variable")
    for name in ("airflow.models.variable", "airflow.sdk.definitions.variable"):
        if name in sys.modules:
            sys.modules[name].Variable.set = staticmethod(store)


def _is_asked_for_clickhouse() -> bool:
    askers = (type(frame.f_locals.get("self")) for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(name in base.__module__ for asker in askers for base in asker.__mro__ for name in CLICKHOUSE_MODULES)


class Backend(BaseSecretsBackend):
    side = Side.BEFORE
    # Ids that only a run has shown to be ClickHouse's.
    clickhouse_ids: ClassVar[set[str]] = set()

    def get_conn_value(self, conn_id: str, *_args: Any, **_kwargs: Any) -> str | None:
        name = JOB.twins.get(conn_id.lower(), conn_id.lower())
        if name in JOB.known_ids | self.clickhouse_ids or _is_asked_for_clickhouse():
            trace.current.connections.add(name)
            defined = JOB.connections[self.side.value]
            return json.dumps(routing.connection(defined.get(conn_id.lower()) or defined.get(name) or {}))
        if f"AIRFLOW_CONN_{conn_id.upper()}" in os.environ:
            return None
        trace.current.lacks.append(f"it needs the connection {conn_id}, which is not ClickHouse's")
        return json.dumps({"conn_type": "generic", "host": f"{conn_id}.invalid", "login": "-", "password": "-"})

    def get_variable(self, key: str, *_args: Any, **_kwargs: Any) -> str | None:
        return variable(key)
