"""A process that has loaded one DAG file of one side, and forks for each task that it is asked to run."""

from __future__ import annotations

import os
import random
import resource
import sys
import tempfile
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from . import backend, loading, outline, routing, tasks, trace, xcoms
from .job import JOB, Side
from .processes import Child, Lost
from .server import Address

LARGEST_FILE = 256 << 20


@dataclass
class DagRun:
    dag_id: str
    clickhouse_ids: set[str]
    stored: xcoms.Stored = field(default_factory=dict)
    unfinished: set[str] = field(default_factory=set)
    variables: dict[str, Any] = field(default_factory=dict)


class Worker:
    def __init__(self, side: Side, path: str, folder: str, server: Address, scratch: Path) -> None:
        self._child = Child(lambda lane: _serve(lane, side, path, folder, server, scratch))
        self.dags: dict[str, dict[str, dict[str, Any]]] = {}
        try:
            self.dags, self.error = self._child.answer(JOB.timeout)
        except Lost as lost:
            self.error = str(lost)

    def run(self, run: DagRun, task_id: str) -> tasks.Result:
        try:
            self._child.pipe.send((run, task_id))
            return self._child.answer(2 * JOB.timeout + 10)
        except (Lost, OSError):
            return tasks.Result(obstacle="the process that had loaded its DAG was ended")

    def end(self) -> None:
        self._child.end()


def _serve(lane: Connection, side: Side, path: str, folder: str, server: Address, scratch: Path) -> None:
    routing.address, backend.Backend.side = server, side
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["HOME"] = str(scratch)
    resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))
    loading.enter(side, path, folder)
    _seed(path)
    try:
        stand_ins = loading.stand_ins()
    except Exception as failure:
        return lane.send(({}, f"the stand-ins failed: {type(failure).__name__}: {failure}"))
    dags, error = loading.load(side.tree / path)
    lane.send(({dag_id: _outline(dag) for dag_id, dag in sorted(dags.items())}, error))
    while True:
        run, task_id = lane.recv()
        task = dags[run.dag_id].get_task(task_id)
        stand_in = stand_ins.get(f"{run.dag_id}.{task_id}") or stand_ins.get(task_id)
        lane.send(_run_apart(task, run, stand_in))


def _outline(dag: Any) -> dict[str, dict[str, Any]]:
    """In the order in which to run them, which rests only on ids and edges."""
    waiting, ordered = dict(sorted(dag.task_dict.items())), {}
    while ready := [task for task in waiting.values() if not waiting.keys() & task.upstream_task_ids]:
        for task in ready:
            sites = loading.made_at.get((dag.dag_id, task.task_id), [])
            ordered[task.task_id] = {**outline.describe(waiting.pop(task.task_id)), "sites": sites}
    return ordered


def _run_apart(task: Any, run: DagRun, stand_in: Any) -> tasks.Result:
    def work(parent: Connection) -> None:
        trace.current, backend.Backend.clickhouse_ids = trace.Trace(), run.clickhouse_ids
        backend.variables.update(run.variables)
        _seed(task.task_id)
        parent.send(tasks.run(task, xcoms.XComs(task, run.stored, run.unfinished), stand_in))

    child = Child(work)
    try:
        return child.answer(JOB.timeout)
    except Lost as lost:
        return tasks.Result(obstacle=str(lost), touched=trace.Trace(may_have_called=True))
    finally:
        child.end()


def _seed(name: str) -> None:
    random.seed(name)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(random.getrandbits(32))
