"""What can be said of a task without running it."""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

from .job import JOB

PLUGIN = "airflow_clickhouse_plugin"
CLICKHOUSE_MODULES = (PLUGIN, "airflow.providers.clickhousedb", JOB.bridge_module)


def describe(task: Any) -> dict[str, Any]:
    kind = task.operator_class if hasattr(task, "partial_kwargs") else type(task)
    arguments = {**vars(task), **getattr(task, "partial_kwargs", {})}
    function = getattr(task, "python_callable", None) or arguments.get("python_callable")
    is_operator = any(_inherits(kind, package) for package in CLICKHOUSE_MODULES)
    is_sql = _inherits(kind, "airflow.providers.common.sql") and str(arguments.get("conn_id")).lower() in JOB.known_ids
    is_custom = any(_is_users(base) and JOB.bridge_module not in base.__module__ for base in kind.__mro__)
    return {
        "upstream": sorted(task.upstream_task_ids),
        "trigger_rule": str(getattr(task.trigger_rule, "value", task.trigger_rule)),
        "on_plugin": _inherits(kind, PLUGIN),
        "names_clickhouse": is_operator or is_sql or any(reaches_clickhouse(it, set()) for it in (kind, function)),
        "is_only_sql": (is_operator or is_sql) and not is_custom,
    }


def _inherits(kind: type, package: str) -> bool:
    return any(f".{package}." in f".{base.__module__}." for base in kind.__mro__)


def _is_users(thing: Any) -> bool:
    thing = inspect.unwrap(thing) if inspect.isfunction(thing) else thing
    if inspect.isfunction(thing):
        return thing.__code__.co_filename.startswith(str(JOB.folder))
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(getattr(thing, "__module__", ""))
    return (getattr(module, "__file__", None) or "").startswith(str(JOB.folder))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def reaches_clickhouse(thing: Any, seen: set[int]) -> bool:
    """Whether the user's function or class names a ClickHouse hook, directly or through their other code."""
    if isinstance(thing, functools.partial):
        thing = thing.func
    if inspect.ismethod(thing):
        thing = thing.__self__
    if not isinstance(thing, (type, ModuleType)) and not inspect.isfunction(thing):
        thing = type(thing)
    if id(thing) in seen:
        return False
    seen.add(id(thing))
    home = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or ""
    if any(module in home for module in CLICKHOUSE_MODULES):
        return True
    if isinstance(thing, type):
        members = [getattr(member, "fget", getattr(member, "__func__", member)) for member in vars(thing).values()]
        return _is_users(thing) and any(reaches_clickhouse(part, seen) for part in (*thing.__bases__, *members))
    if isinstance(thing, ModuleType) or not _is_users(thing):
        return False
    function = inspect.unwrap(thing)
    names = list(_names(function.__code__))
    if any(module in name for name in names for module in CLICKHOUSE_MODULES):
        return True
    known = {name: function.__globals__.get(name) for name in names}
    with contextlib.suppress(ValueError):  # A cell may be empty.
        known |= {f"cell {index}": cell.cell_contents for index, cell in enumerate(function.__closure__ or ())}
    modules = [module for module in (*known.values(), *map(sys.modules.get, names)) if isinstance(module, ModuleType)]
    attributes = [vars(module).get(name) for module in modules if _is_users(module) for name in names]
    return any(reaches_clickhouse(part, seen) for part in (*known.values(), *attributes))
