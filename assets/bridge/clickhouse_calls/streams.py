"""Keeps a request moving while the caller is slow. An HTTP server waits 30 seconds, where a native one waited 300."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, suppress
from queue import Empty, Full, Queue, SimpleQueue
from tempfile import TemporaryFile
from time import monotonic
from typing import Any

from .errors import ServerException
from .replies import _Reply

_SECONDS_OF_PATIENCE = 300
_SECONDS_BETWEEN_FILLERS = 1.0
# Enough to empty the socket's buffers, and so let the server write, several times in 30 seconds.
_LEAST_BYTES_A_SECOND = 1 << 19


def _in_background(work: Callable[[], Any]) -> Future[Any]:
    """Unlike an executor's thread, this one does not hold up the end of the process."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


class _ReadAhead:
    """Reads a reply in a thread. Chunks wait in memory, and in a temporary file if the caller falls behind."""

    def __init__(self, send: Callable[[], _Reply]) -> None:
        self._chunks: SimpleQueue[Any] = SimpleQueue()
        self._room = threading.Semaphore(2)
        self._last_taken = monotonic()
        self._is_stopped = self.is_over = False
        self._file: Any = None
        self.reply = _in_background(send)
        self.end = _in_background(self._pump)

    def _pump(self) -> None:
        try:
            with closing(self.reply.result()) as reply:
                for chunk in reply.chunks():
                    self._hand_over(chunk)
                    if self._is_stopped:
                        return
            self.is_over = True
        except ServerException:
            self.is_over = True
            raise
        finally:
            self._chunks.put(None)

    def _hand_over(self, chunk: bytes) -> None:
        is_abandoned = monotonic() - self._last_taken > _SECONDS_OF_PATIENCE
        if self._room.acquire(timeout=None if is_abandoned else len(chunk) / _LEAST_BYTES_A_SECOND):
            self._chunks.put(chunk)
            return
        self._file = self._file or TemporaryFile()
        place = len(chunk), self._file.tell()
        self._file.write(chunk)
        self._file.flush()
        self._chunks.put(place)

    def chunks(self) -> Iterator[bytes]:
        while (chunk := self._chunks.get()) is not None:
            self._last_taken = monotonic()
            if isinstance(chunk, bytes):
                self._room.release()
                yield chunk
            else:
                yield os.pread(self._file.fileno(), *chunk)
        self.end.result()
        if not self.is_over:
            raise EOFError("the client was disconnected before all rows were read")

    def stop(self) -> None:
        self._is_stopped = True
        self._room.release()


def _send_while_made(send: Callable[[Iterator[bytes]], _Reply], parts: Iterator[Any], filler: bytes) -> _Reply:
    """Send `parts` as one body, with `filler` in any long pause. They are made in the caller's thread.

    If making one fails, the body is broken off and never ended, so the server does not take it for complete.
    """
    waiting: Queue[Any] = Queue(maxsize=1)
    failed = threading.Event()

    def body() -> Iterator[bytes]:
        while not failed.is_set():
            try:
                part = waiting.get(timeout=_SECONDS_BETWEEN_FILLERS)
            except Empty:
                part = filler
            if part is None:
                return
            yield part
        raise InterruptedError

    def offer(part: Any) -> bool:
        while not reply.done():
            with suppress(Full):
                waiting.put(part, timeout=0.1)
                return True
        return False

    reply = _in_background(lambda: send(body()))
    try:
        if all(map(offer, parts)):
            offer(None)
        return reply.result()
    except BaseException:
        failed.set()
        with suppress(Full):
            waiting.put_nowait(filler)  # wakes the sender
        raise
