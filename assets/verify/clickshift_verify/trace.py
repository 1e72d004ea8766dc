"""What the running task has touched and lacked. Each task has a process, and so a trace, of its own."""

from __future__ import annotations

import sys
import traceback
from dataclasses import dataclass, field
from pathlib import Path

from .job import Side

Site = tuple[str, int]


class Obstacle(BaseException):
    """Stops a task that cannot go on. It is no Exception, so that the user's handlers let it through."""


@dataclass
class Trace:
    connections: set[str] = field(default_factory=set)
    # The user's lines from which ClickHouse was called.
    sites: set[Site] = field(default_factory=set)
    has_called: bool = False
    # Its process was lost, and its trace with it.
    may_have_called: bool = False
    missing_databases: set[str] = field(default_factory=set)
    # The parameters and settings that were sent as text. Their names tell which to mask.
    named_values: set[tuple[str, str]] = field(default_factory=set)
    # What explains a failure, if one follows.
    lacks: list[str] = field(default_factory=list)
    # What the task was denied, even if it went on.
    denied: list[str] = field(default_factory=list)


current = Trace()


def user_lines() -> list[Site]:
    lines = [(Path(frame.f_code.co_filename), line) for frame, line in traceback.walk_stack(sys._getframe())]
    trees = [side.tree for side in Side]
    return [(path.relative_to(tree).as_posix(), line) for path, line in lines for tree in trees if tree in path.parents]


def note_call() -> None:
    current.has_called = True
    current.sites.update(user_lines())


def note_values(values: object) -> None:
    if isinstance(values, dict):
        current.named_values.update((str(name), value) for name, value in values.items() if isinstance(value, str))
