"""A secrets backend with a stand-in for every connection, and only the Variables that the user supplied."""

from __future__ import annotations

import json
from typing import Any

from airflow.secrets.base_secrets import BaseSecretsBackend

from .job import JOB, NotSupplied

HOST_SUFFIX = ".stand-in.invalid"
DATABASE = "(the connection's)"
_connections: dict[str, Any] = {}


class Backend(BaseSecretsBackend):
    # While a file loads, a default may stand in for a Variable. In a task it would hide what is really sent.
    task_is_running = False

    def get_connection(self, conn_id: str, *args: Any, **kwargs: Any) -> Any:
        if conn_id not in _connections:
            _connections[conn_id] = super().get_connection(conn_id, *args, **kwargs)
        return _connections[conn_id]

    def get_conn_value(self, conn_id: str, *_args: Any, **_kwargs: Any) -> str:
        fields = {"conn_type": "clickhouse", "login": "stand-in", "password": "stand-in", "schema": DATABASE}
        return json.dumps({**fields, "host": f"{conn_id}{HOST_SUFFIX}"})

    def get_variable(self, key: str, *_args: Any, **_kwargs: Any) -> str | None:
        if key in JOB.variables:
            value = JOB.variables[key]
            return value if isinstance(value, str) else json.dumps(value)
        if Backend.task_is_running:
            raise NotSupplied(f"it needs the Variable {key}")
        return None
