"""What the caller asks for, read from `job.json` beside this package."""

from __future__ import annotations

import enum
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class Side(enum.Enum):
    BEFORE = "before"
    AFTER = "after"

    @property
    def tree(self) -> Path:
        return JOB.folder / self.value


@dataclass(frozen=True)
class Job:
    folder: Path
    repository: str
    dags_folders: list[str]
    bridge_module: str
    plugin_is_vendored: bool
    engine_version: str
    date: str
    timeout: float
    server_zone: str
    variables: dict[str, Any]
    xcoms: dict[str, Any]
    has_stand_ins: bool
    # By side, then by id in lower case: `database`, `native_settings` and `http_settings`.
    connections: dict[str, dict[str, dict[str, Any]]]
    # The id that each twin was made from.
    twins: dict[str, str]
    # Each has `name`, `sql`, and `rows` in hexadecimal RowBinary.
    scripts: list[dict[str, str]]
    reads_repository_ddl: bool
    is_sandboxed: bool
    runs_python: bool
    lanes: int

    @property
    def known_ids(self) -> set[str]:
        return {conn_id for side in self.connections.values() for conn_id in side}


_FOLDER = Path(__file__).resolve().parent.parent
JOB = Job(_FOLDER, **json.loads((_FOLDER / "job.json").read_text(encoding="utf-8")))
