"""Decides which tasks may run, runs them as far as the driver, and describes every task."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, ModuleType
from typing import Any

from . import context, drivers
from .job import JOB, NotSupplied
from .stand_ins import Backend

PLUGIN = "airflow_clickhouse_plugin"
CLICKHOUSE_MODULES = (PLUGIN, "airflow.providers.clickhousedb", JOB.helper_module)
Task = dict[str, Any]


def summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def describe(task: Any, earlier: Task | None, fate: str | None) -> Task:
    """`earlier` is the same task before the migration. `fate` says how an attempt to run it ended the process."""
    kind = task.operator_class if hasattr(task, "partial_kwargs") else type(task)
    function = getattr(task, "python_callable", None) or getattr(task, "partial_kwargs", {}).get("python_callable")
    described: Task = {
        "upstream": sorted(task.upstream_task_ids),
        "trigger_rule": str(getattr(task.trigger_rule, "value", task.trigger_rule)),
        "on_plugin": _inherits(kind, PLUGIN),
        "is_custom": any(_is_users(getattr(kind, name, None)) for name in ("execute", "poke")),
    }
    from_helper = JOB.helper_module in (getattr(function, "__module__", None) or "").split(".")
    is_rewritten = earlier and earlier["on_plugin"] and (from_helper or _inherits(kind, "airflow.providers.common.sql"))
    if described["on_plugin"] or is_rewritten:
        described["run"] = {"sent": [], "lacks": fate} if fate else _run(task, earlier or {})
    else:
        described["calls_hook"] = any(_reaches_clickhouse(part, set()) for part in (kind, function))
    return described


def _inherits(kind: type, package: str) -> bool:
    return any(f".{package}." in f".{base.__module__}." for base in kind.__mro__)


def _run(task: Any, earlier: Task) -> dict[str, Any]:
    inserts = [statement for statement in earlier.get("run", {}).get("sent", []) if "columns" in statement]
    drivers.HttpClient.table_columns = inserts[0]["columns"] if inserts else []
    drivers.sent.clear()
    Backend.task_is_running = True
    outcome: dict[str, Any] = {}
    try:
        for index, instance in _instances(task):
            values = context.make(instance, index)
            instance.render_template_fields(values)
            try:
                getattr(instance, "poke", instance.execute)(values)
            except Exception as error:
                outcome.setdefault("error", summary(error))
    except NotSupplied as lack:
        outcome["lacks"] = str(lack)
    except Exception as error:
        outcome["error"] = summary(error)
    finally:
        Backend.task_is_running = False
    return {"sent": list(drivers.sent), **outcome}


def _instances(task: Any) -> Iterator[tuple[int, Any]]:
    if not hasattr(task, "partial_kwargs"):
        yield -1, task
        return

    def resolved(value: Any) -> Any:
        return value.resolve(context.make(task, -1)) if hasattr(value, "resolve") else value

    expansion = resolved(task._get_specified_expand_input().value)
    if isinstance(expansion, Mapping):
        axes = [axis.items() if isinstance(axis, Mapping) else axis for axis in map(resolved, expansion.values())]
        expansion = [dict(zip(expansion, values)) for values in itertools.product(*axes)]
    for index, arguments in enumerate(expansion):
        yield index, task.unmap(resolved(arguments))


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


def _reaches_clickhouse(thing: Any, seen: set[int]) -> bool:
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
        return _is_users(thing) and any(_reaches_clickhouse(part, seen) for part in (*thing.__bases__, *members))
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
    return any(_reaches_clickhouse(part, seen) for part in (*known.values(), *attributes))
