"""Runs one task as a worker would: templates, the task itself, its XComs and its callbacks."""

from __future__ import annotations

import contextlib
import errno
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from airflow import exceptions

from . import backend, context, mapping, trace, xcoms
from .versions import IS_AIRFLOW_2, module

OPERATOR = module("airflow.models.baseoperator", "airflow.sdk.bases.operator")
RUNTIME = module("airflow.models.taskinstance", "airflow.sdk.execution_time.context")
WRITE_ERRORS = {
    **dict.fromkeys((errno.EROFS, errno.EACCES), "it writes outside its temporary folder"),
    **dict.fromkeys((errno.ENOSPC, errno.EFBIG), "it filled the disk space that it is given"),
}


@dataclass
class Result:
    # By map index.
    states: dict[int, str] = field(default_factory=dict)
    error: str | None = None
    obstacle: str | None = None
    xcoms: dict[str, dict[int, str]] = field(default_factory=dict)
    shown_xcoms: dict[str, str] = field(default_factory=dict)
    variables: dict[str, Any] = field(default_factory=dict)
    touched: trace.Trace = field(default_factory=trace.Trace)


def install() -> None:
    mapping.install()
    OPERATOR.ExecutorSafeguard.test_mode = True
    if IS_AIRFLOW_2:
        # Every task is run. A branch's choice is compared as what it returned.
        mixin = module("airflow.models.skipmixin", "").SkipMixin
        mixin.skip = mixin.skip_all_except = lambda *_args, **_kwargs: None


def run(task: Any, store: xcoms.XComs, stand_in: Callable[[Any], Any] | None) -> Result:
    result = Result(xcoms=store.pushed, variables=backend.variables, touched=trace.current)
    try:
        for index in mapping.indexes(task, context.make(task, -1, store)):
            result.states[index] = _run_instance(task, context.make(task, index, store), stand_in, result)
    except trace.Obstacle as obstacle:
        result.obstacle = str(obstacle)
    except Exception as error:
        result.states[-1] = _fail(error, result)
    result.obstacle = result.obstacle or next(iter(trace.current.denied), None)
    for key, values in store.pushed.items():
        for index, text in values.items():
            result.shown_xcoms[key + (f" [{index}]" if index >= 0 else "")] = xcoms.shown(text)
    return result


def _run_instance(task: Any, values: Any, stand_in: Callable[[Any], Any] | None, result: Result) -> str:
    with RUNTIME.set_current_context(values):
        try:
            values["task"] = values["ti"].task = task.prepare_for_execution()
            if stand_in:
                _push(task, values, stand_in(values))
            else:
                values["task"].render_template_fields(values)
                _execute(values["task"], values)
            state = "success"
        except trace.Obstacle:
            raise
        except exceptions.AirflowSkipException:
            state = "skipped"
        except exceptions.TaskDeferred:
            raise trace.Obstacle("it defers to a triggerer") from None
        except BaseException as error:
            has_ended = isinstance(error, SystemExit) and not error.code
            is_branch = type(error).__name__ == "DownstreamTasksSkipped"
            values["exception"] = error
            state = "success" if has_ended or is_branch else _fail(error, result)
        _call_back(values["task"], {"failed": "failure"}.get(state, state), values)
    return state


def _execute(task: Any, values: Any) -> None:
    if hasattr(task, "poke") and hasattr(task, "poke_interval"):
        # Nothing else runs meanwhile, so a second poke would find what the first did.
        task.mode, task.timeout = "poke", 0
    task.pre_execute(values)
    _call_back(task, "execute", values)
    with _time_limit(task):
        value = task.execute(values)
    _push(task, values, value)
    task.post_execute(values, value)


def _push(task: Any, values: Any, value: Any) -> None:
    if value is not None and getattr(task, "do_xcom_push", True):
        for key, part in value.items() if getattr(task, "multiple_outputs", False) else ():
            values["ti"].xcom_push(key, part)
        values["ti"].xcom_push(xcoms.RETURN_VALUE, value)


@contextlib.contextmanager
def _time_limit(task: Any) -> Iterator[None]:
    def expire(*_: object) -> None:
        task.on_kill()
        raise exceptions.AirflowTaskTimeout("execution_timeout has passed")

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, task.execution_timeout.total_seconds() if task.execution_timeout else 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _call_back(task: Any, event: str, values: Any) -> None:
    callbacks = getattr(task, f"on_{event}_callback", None) or []
    denied = list(trace.current.denied)
    for callback in callbacks if isinstance(callbacks, (list, tuple)) else [callbacks]:
        with contextlib.suppress(Exception, trace.Obstacle):  # Airflow only logs it.
            callback(values)
    # A notification that could not be sent takes nothing from the task.
    trace.current.denied = denied


def _fail(error: BaseException, result: Result) -> str:
    result.error = result.error or f"{type(error).__name__}: {error}"
    if isinstance(error, OSError) and error.errno in WRITE_ERRORS:
        result.obstacle = WRITE_ERRORS[error.errno] + (f" ({error.filename})" if error.filename else "")
    elif isinstance(error, ModuleNotFoundError):
        result.obstacle = f"it needs the module {error.name}"
    elif trace.current.lacks:
        result.obstacle = ", and ".join(dict.fromkeys(trace.current.lacks))
    return "failed"
