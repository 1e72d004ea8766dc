"""Parameters as clickhouse-driver wrote them into a statement."""

from __future__ import annotations

from datetime import date, datetime, time
from enum import Enum
from typing import Any
from uuid import UUID

from .statements import _ESCAPES
from .zones import _in_zone, _zone

_ESCAPE_TABLE = str.maketrans({key: f"\\{letter}" for key, letter in {**_ESCAPES, "\\": "\\", "'": "'"}.items()})


def _literal(value: Any, server_zone: str) -> Any:
    """Anything not named here is left to `%`: so `%(n)d` formats a number, and a dict reads as a map."""
    if value is None:
        return "NULL"
    if isinstance(value, datetime):
        local = value if value.tzinfo is None else _in_zone(value, _zone(server_zone))
        return local.strftime("'%Y-%m-%d %H:%M:%S'")
    if isinstance(value, (date, time)):
        return value.strftime("'%Y-%m-%d'" if isinstance(value, date) else "'%H:%M:%S'")
    if isinstance(value, str):
        return f"'{value.translate(_ESCAPE_TABLE)}'"
    if isinstance(value, (list, tuple)):
        items = ", ".join([str(_literal(item, server_zone)) for item in value])
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if isinstance(value, Enum):
        return _literal(value.value, server_zone)
    return f"'{value}'" if isinstance(value, UUID) else value


def _with_parameters(sql: str, params: Any, server_zone: str) -> str:
    if not isinstance(params, dict):
        raise ValueError("Parameters are expected in dict form")
    return sql % {name: _literal(value, server_zone) for name, value in params.items()}


def _server_parameter(value: Any, server_zone: str) -> str:
    """The text of a `{name:Type}` parameter, which is a literal without its quotes."""
    text = str(_literal(value, server_zone))
    return text[1:-1] if text.startswith("'") else text
