"""Observes one side in a worker process, which is replaced whenever a file hangs it or ends it."""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import logging
import os
import signal
import time
import traceback
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from airflow.hooks.base import BaseHook

from . import context, drivers, loading, tasks
from .job import JOB, Side

File = dict[str, Any]
END = "null\n"


def warm_up() -> None:
    """Does once what every worker would otherwise do for itself."""
    drivers.install()
    context.answer_xcoms_from_context()
    context.compile_plain_text_once()
    importlib.import_module("airflow.providers.common.sql.operators.sql")
    BaseHook.get_connection("warm_up").get_hook()
    logging.disable()
    gc.freeze()
    gc.set_threshold(50_000)


def fork(work: Callable[[], None]) -> int:
    pid = os.fork()
    if pid == 0:
        try:
            work()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    return pid


def observe(side: Side) -> None:
    """Writes one line of JSON for each DAG file."""
    with side.results.open("a", encoding="utf-8", buffering=1) as results:
        try:
            _supervise(side, lambda file: results.write(json.dumps(file) + "\n"))
        finally:
            results.write(END)


def _supervise(side: Side, report: Callable[[File], object]) -> None:
    pending = loading.dag_files(side)
    fates: dict[str, str] = {}
    while pending:
        reader, writer = Pipe(duplex=False)
        worker = fork(lambda: _work(side, pending, fates, writer))  # noqa: B023
        writer.close()
        activity, fate = None, ""
        try:
            while pending:
                if not reader.poll(None if activity == "waiting" else JOB.timeout):
                    fate = f"it did not finish within {JOB.timeout:g} seconds"
                    break
                activity = reader.recv()
                if isinstance(activity, dict):
                    report(activity)
                    del pending[0]
        except EOFError:
            fate = "it ended the Python process"
        finally:
            for kill in (os.killpg, os.kill):
                with contextlib.suppress(OSError):
                    kill(worker, signal.SIGKILL)
            os.waitpid(worker, 0)
        if isinstance(activity, tuple) and activity[0] not in fates:
            fates[activity[0]] = fate
        elif pending:
            report({"path": str(pending.pop(0)[0].relative_to(side.tree)), "error": fate, "dags": {}})


def _work(side: Side, files: list[tuple[Path, list[Path]]], fates: dict[str, str], supervisor: Connection) -> None:
    os.setsid()
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    loader, earlier = loading.Loader(side), Earlier()
    for path, folders in files:
        name = str(path.relative_to(side.tree))
        dags, error = loader.load(path, folders)
        described: dict[str, dict[str, tasks.Task]] = {dag.dag_id: {} for dag in dags}
        for dag in dags:
            supervisor.send("waiting")
            before = earlier.tasks_of(name, dag.dag_id) if side is Side.AFTER else {}
            for task in dag.tasks:
                key = f"{name} {dag.dag_id} {task.task_id}"
                supervisor.send((key,))
                described[dag.dag_id][task.task_id] = tasks.describe(task, before.get(task.task_id), fates.get(key))
        supervisor.send({"path": name, "error": error, "dags": described})


class Earlier:
    """The other side's results, read as they come. They say which tasks were ClickHouse tasks."""

    def __init__(self) -> None:
        self._results = Side.BEFORE.results.open("a+", encoding="utf-8")
        self._results.seek(0)
        self._files: dict[str, File] = {}
        self._is_complete = False

    def tasks_of(self, path: str, dag_id: str) -> dict[str, tasks.Task]:
        while dag_id not in self._files.get(path, {}) and not self._is_complete:
            self._read_file()
        candidates = (self._files.get(path, {}), *(self._files.values() if self._is_complete else ()))
        return next((dags[dag_id] for dags in candidates if dag_id in dags), {})

    def _read_file(self) -> None:
        line = ""
        while not (line := line + self._results.readline()).endswith("\n"):
            time.sleep(0.005)
        self._is_complete = line == END
        if not self._is_complete:
            file = json.loads(line)
            self._files[file["path"]] = file["dags"]
