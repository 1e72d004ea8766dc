"""Resolves XCom arguments and expands mapped tasks, which Airflow does through its database."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any

from .versions import module

XCOM_ARG = module("airflow.models.xcom_arg", "airflow.sdk.definitions.xcom_arg")
EXPAND_INPUT = module("airflow.models.expandinput", "airflow.sdk.definitions._internal.expandinput")


def install() -> None:
    XCOM_ARG.PlainXComArg.resolve = _pull
    EXPAND_INPUT.DictOfListsExpandInput.resolve = EXPAND_INPUT.ListOfDictsExpandInput.resolve = _arguments


def indexes(task: Any, context: Any) -> list[int]:
    if hasattr(task, "partial_kwargs"):
        return list(range(len(_expansions(task._get_specified_expand_input(), context))))
    group = task.get_closest_mapped_task_group()
    return list(range(len(_expansions(group._expand_input, context)))) if group else [-1]


def _pull(argument: Any, context: Any, *_args: Any, **_kwargs: Any) -> Any:
    instance, source = context["ti"], argument.operator
    group = source.get_closest_mapped_task_group()
    is_beside = group is not None and group is instance.task.get_closest_mapped_task_group()
    is_many = not is_beside and (group is not None or hasattr(source, "partial_kwargs"))
    index = instance.map_index if is_beside else None
    return instance.xcom_pull(source.task_id, key=argument.key, map_indexes=index, default=[] if is_many else None)


def _is_late(value: Any) -> bool:
    return isinstance(value, (XCOM_ARG.XComArg, EXPAND_INPUT.MappedArgument))


def _expansions(source: Any, context: Any) -> list[Mapping[str, Any]]:
    def resolved(value: Any) -> Any:
        return value.resolve(context) if _is_late(value) else value

    if not isinstance(source.value, Mapping):
        return [resolved(arguments) for arguments in resolved(source.value)]
    axes = [axis.items() if isinstance(axis, Mapping) else axis for axis in map(resolved, source.value.values())]
    return [dict(zip(source.value, values)) for values in itertools.product(*axes)]


def _arguments(source: Any, context: Any, *_args: Any, **_kwargs: Any) -> tuple[Mapping[str, Any], set[int]]:
    """Those of this instance, and the ids of the values that came from XComs and so are no templates."""
    if isinstance(source.value, Mapping) and not source.value:
        return {}, set()
    arguments = _expansions(source, context)[context["ti"].map_index]
    if isinstance(source.value, Mapping):
        return arguments, {id(value) for name, value in arguments.items() if _is_late(source.value[name])}
    return arguments, {id(value) for value in arguments.values() if not isinstance(value, (list, tuple, dict))}
