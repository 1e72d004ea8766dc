"""Rehearses DAG files one after the other, each side on a server of its own."""

from __future__ import annotations

import contextlib
import copy
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from . import ddl
from .dag_run import Observations, observe
from .job import JOB, Side
from .warehouse import Needs, Warehouse
from .worker import Worker

# Each run may show one more table that is missing, behind the last one.
MOST_ATTEMPTS = 30
REPEATS = 2


def run(
    paths: Iterable[str], files: dict[Side, dict[str, str]], sources: ddl.Sources, report: Callable[[str, Any], None]
) -> None:
    scratch = Path(tempfile.mkdtemp(dir=JOB.folder / "tasks"))
    with contextlib.ExitStack() as servers:
        warehouses = {}
        for side in Side:
            warehouses[side] = Warehouse(sources)
            servers.callback(warehouses[side].server.stop)
        for path in paths:
            folders = {side: files[side][path] for side in Side if path in files[side]}
            report("file", _Rehearsal(warehouses, sources, scratch).of_file(path, folders))
        report("notices", sorted(warehouses[Side.BEFORE].notices))


class _Rehearsal:
    def __init__(self, warehouses: dict[Side, Warehouse], sources: ddl.Sources, scratch: Path) -> None:
        self._warehouses, self._sources, self._scratch = warehouses, sources, scratch
        self._workers: dict[Side, Worker] = {}

    def of_file(self, path: str, folders: dict[Side, str]) -> dict[str, Any]:
        try:
            for side, folder in folders.items():
                self._warehouses[side].prepare(Needs())  # A file may query while it loads.
                self._workers[side] = Worker(side, path, folder, self._warehouses[side].address, self._scratch)
            for dag_id in sorted({dag_id for worker in self._workers.values() for dag_id in worker.dags}):
                self._of_dag(dag_id)
        finally:
            for worker in self._workers.values():
                worker.end()
        return {side.value: {"path": path, "error": it.error, "dags": it.dags} for side, it in self._workers.items()}

    def _of_dag(self, dag_id: str) -> None:
        sides, needs = [side for side, worker in self._workers.items() if dag_id in worker.dags], Needs()
        for _ in range(MOST_ATTEMPTS):
            given = copy.deepcopy(needs)
            first = self._observe(sides[0], dag_id, needs)
            given.connections = needs.connections
            if needs == given:
                break
        runs = {sides[0]: [first]}
        if len(sides) == 2:
            runs[Side.AFTER] = [self._observe(Side.AFTER, dag_id, copy.deepcopy(given))]
            # After the new side, so that whatever the clock changed there has changed here too.
            if _facets(first) != _facets(runs[Side.AFTER][0]):
                runs[Side.BEFORE] += [self._observe(Side.BEFORE, dag_id, copy.deepcopy(given)) for _ in range(REPEATS)]
        for side, observations in runs.items():
            for task_id, task in self._workers[side].dags[dag_id].items():
                task["runs"] = [observed[task_id] for observed in observations]

    def _observe(self, side: Side, dag_id: str, needs: Needs) -> Observations:
        try:
            return observe(self._workers[side], self._warehouses[side], dag_id, needs, self._sources)
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch.mkdir(exist_ok=True)


def _facets(observations: Observations) -> dict[str, Any]:
    return {task_id: observed["facets"] for task_id, observed in observations.items()}
