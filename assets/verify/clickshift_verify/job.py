"""What the caller asks for, read from `job.json` in the working folder."""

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

    @property
    def results(self) -> Path:
        return JOB.folder / f"{self.value}.jsonl"


@dataclass(frozen=True)
class Job:
    folder: Path
    repository: str
    dags_folders: list[str]
    helper_module: str
    plugin_is_vendored: bool
    date: str
    timeout: float
    variables: dict[str, Any]
    xcoms: dict[str, Any]


class NotSupplied(BaseException):
    """A task needs something that only a real run has. No `except Exception` of the user's may swallow it."""


JOB = Job(folder=Path.cwd(), **json.loads(Path("job.json").read_text(encoding="utf-8")))
