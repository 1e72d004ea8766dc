"""Finds and loads DAG files with Airflow's own code, each on the import path that it would have."""

from __future__ import annotations

import importlib
import os
import runpy
import sys
from pathlib import Path
from typing import Any

from airflow import DAG
from airflow.utils.file import list_py_file_paths

from . import trace
from .job import JOB, Side

try:
    DagBag = importlib.import_module("airflow.dag_processing.dagbag").DagBag
except ModuleNotFoundError:  # before Airflow 3.2
    DagBag = importlib.import_module("airflow.models.dagbag").DagBag


# By DAG id and task id: the user's lines that made the task.
made_at: dict[tuple[str, str], list[trace.Site]] = {}


def dag_files(side: Side) -> dict[str, str]:
    """Each file, with the DAGs folder that it is in."""
    found = {}
    for folder in JOB.dags_folders or [""]:
        for path in list_py_file_paths(str(side.tree / folder), safe_mode=True):
            found[Path(path).relative_to(side.tree).as_posix()] = folder
    return found


def enter(side: Side, path: str, folder: str) -> None:
    root = side.tree / folder
    # With no folder known to be the root, the file's own may be.
    others = [root.parent / "config", root.parent / "plugins", root.parent] if folder else [(side.tree / path).parent]
    installed = [_in_copy(side, entry) for entry in sys.path if entry != str(JOB.folder)]
    sys.path[:] = [*installed, *map(str, [root, *others])]
    os.chdir(side.tree)


def _in_copy(side: Side, entry: str) -> str:
    """An editable install of the repository would give both sides today's code."""
    if not Path(entry).is_relative_to(JOB.repository) or Path(entry).is_relative_to(sys.prefix):
        return entry
    return str(side.tree / Path(entry).relative_to(JOB.repository))


def stand_ins() -> dict[str, Any]:
    """Runs the user's file, and gives the functions that take the place of whole tasks."""
    return runpy.run_path(str(JOB.folder / "stand_ins.py")).get("TASKS", {}) if JOB.has_stand_ins else {}


def load(path: Path) -> tuple[dict[str, Any], str | None]:
    """The file's DAGs, and its import error."""
    add_task = DAG.add_task

    def add_and_note(dag: Any, task: Any) -> None:
        made_at.setdefault((dag.dag_id, task.task_id), trace.user_lines())
        add_task(dag, task)

    DAG.add_task = add_and_note
    bag = DagBag(str(path), collect_dags=False)
    dags = bag.process_file(str(path), only_if_updated=False)
    return {dag.dag_id: dag for dag in dags}, "\n".join(bag.import_errors.values()) or None
