"""Child processes, which keep the user's code from hanging or ending the rehearsal."""

from __future__ import annotations

import contextlib
import os
import signal
import traceback
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any


class Lost(Exception):
    """A child gave no answer. The message says why."""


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


class Child:
    def __init__(self, work: Callable[[Connection], None]) -> None:
        self.pipe, theirs = Pipe()

        def start() -> None:
            os.setsid()
            self.pipe.close()
            silence = os.open(os.devnull, os.O_WRONLY)
            os.dup2(silence, 1)
            os.dup2(silence, 2)
            work(theirs)

        self._pid = fork(start)
        theirs.close()

    def answer(self, seconds: float) -> Any:
        try:
            if not self.pipe.poll(seconds):
                raise Lost(f"it did not finish within {seconds:g} seconds")
            return self.pipe.recv()
        except (EOFError, OSError):
            raise Lost("it ended the Python process") from None

    def end(self) -> None:
        """Also ends whatever it has started."""
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(OSError):
                kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        self.pipe.close()
