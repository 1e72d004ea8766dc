"""Finds and loads DAG files with Airflow's own code, each on the import path that it would have."""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path
from typing import Any

from airflow.utils.file import list_py_file_paths

from .job import JOB, Side

try:
    DagBag = importlib.import_module("airflow.dag_processing.dagbag").DagBag
except ModuleNotFoundError:  # before Airflow 3.2
    DagBag = importlib.import_module("airflow.models.dagbag").DagBag


def dag_files(side: Side) -> list[tuple[Path, list[Path]]]:
    """Each file, with the folders that it imports from."""
    files = []
    for name in JOB.dags_folders or [""]:
        root = side.tree / name
        for path in sorted(map(Path, list_py_file_paths(str(root), safe_mode=True))):
            # With no folder known to be the root, the file's own may be.
            others = [root.parent / "config", root.parent / "plugins", root.parent] if name else [path.parent]
            files.append((path, [root, *others]))
    return files


class Loader:
    def __init__(self, side: Side) -> None:
        self._tree = side.tree
        self._folders: list[Path] = []
        self._installed = [self._in_copy(entry) for entry in sys.path if entry != str(JOB.folder)]
        self._not_the_users = set(sys.modules)
        os.chdir(side.tree)

    def _in_copy(self, entry: str) -> str:
        """An editable install of the repository would give both sides today's code."""
        if not Path(entry).is_relative_to(JOB.repository) or Path(entry).is_relative_to(sys.prefix):
            return entry
        return str(self._tree / Path(entry).relative_to(JOB.repository))

    def load(self, path: Path, folders: list[Path]) -> tuple[list[Any], str | None]:
        """The file's DAGs, and its import error."""
        if folders != self._folders:
            self._switch_to(folders)
        bag = DagBag(str(path), collect_dags=False)
        dags = bag.process_file(str(path), only_if_updated=False)
        return sorted(dags, key=lambda dag: dag.dag_id), "\n".join(bag.import_errors.values()) or None

    def _switch_to(self, folders: list[Path]) -> None:
        """Forgets the user's modules, since another folder may have others of the same names."""
        for name in sys.modules.keys() - self._not_the_users:
            module = sys.modules[name]
            if str(self._tree) in str(getattr(module, "__file__", None) or getattr(module, "__spec__", "")):
                del sys.modules[name]
        self._not_the_users = set(sys.modules)
        self._folders = folders
        sys.path[:] = [*self._installed, *map(str, folders)]
