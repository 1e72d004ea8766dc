"""What a native connection kept between statements: the database, SET, and temporary tables."""

from __future__ import annotations

import os
import weakref
from collections.abc import Mapping
from contextlib import suppress
from threading import Thread
from time import monotonic
from typing import Any
from uuid import uuid4

from .errors import ServerException
from .parameters import _literal
from .replies import _Reply
from .servers import _Server

# As long as a native connection could stay idle, and the most that a server allows by default.
_SESSION_SECONDS = 3600
_INVALID_SESSION_TIMEOUT = 374


class _Session:
    """The server holds a session only from the first statement that needs one. Most calls have none."""

    def __init__(self, server: _Server, database: str | None, role: str | None) -> None:
        self.server = server
        self._role = role
        self.database = self._lasting_database = database
        self._params: dict[str, Any] = {}
        self._closer: Any = None
        self._process = os.getpid()
        self._used = monotonic()

    def post(self, params: Mapping[str, Any], body: Any, **options: Any) -> _Reply:
        named = {name: value for name, value in (("database", self.database), ("role", self._role)) if value}
        return self.server.post({**self.server.settings, **self._params, **named, **params}, body, **options)

    def begin_statement(self, needs_session: bool) -> None:
        # The driver, too, went on with a new connection when the server had closed an idle one.
        if self._process != os.getpid() or monotonic() - self._used > _SESSION_SECONDS:
            self.close()
            self._process = os.getpid()
        if needs_session and not self._params:
            self._open()

    def end_statement(self, use: str | None = None) -> None:
        self._used = monotonic()
        if use:
            reply = self.server.post(self._params, b"SELECT currentDatabase()", format_name="TSVRaw")
            self.database = b"".join(reply.chunks()).decode().removesuffix("\n")
            if use.lstrip("; ").lower().startswith("use "):  # the one form that the driver remembered after an error
                self._lasting_database = self.database

    def _open(self) -> None:
        params: dict[str, Any] = {"session_id": str(uuid4()), "session_timeout": _SESSION_SECONDS}
        try:
            self._pin_settings(params)
        except ServerException as error:
            if error.code != _INVALID_SESSION_TIMEOUT:
                raise
            params["session_timeout"] = str(error.message).partition("max_session_timeout: ")[2].partition(".")[0]
            self._pin_settings(params)
        # With the check, a session that is lost, as behind a load balancer, is an error and not a fresh start.
        self._params = {**params, "session_check": 1}
        self._closer = weakref.finalize(self, _end_session, self.server, params["session_id"], os.getpid())

    def _pin_settings(self, params: Mapping[str, Any]) -> None:
        """After `SET readonly = 1`, a request may carry only settings that the session has already."""
        pairs = ", ".join(f"{name} = {value}" for name, value in self.server.settings.items())
        list(self.server.post(params, f"SET {pairs}".encode() if pairs else b"SELECT 1").chunks())

    def kill(self, query_id: str, wait: bool) -> None:
        """If this is refused or comes too early, the server still notices the closed socket."""
        statement = f"KILL QUERY WHERE query_id = {_literal(query_id, 'UTC')} AND user = currentUser()"

        def send() -> None:
            with suppress(Exception):
                list(self.server.post({}, f"{statement} {'SYNC' if wait else 'ASYNC'}".encode(), aside=True).chunks())

        if self._process != os.getpid():
            return
        if not wait:
            with suppress(RuntimeError):  # no thread can start while Python exits
                return Thread(target=send).start()
        send()

    def close(self) -> None:
        self._params, self.database = {}, self._lasting_database
        if self._closer:
            self._closer()


def _end_session(server: _Server, session_id: str, process: int) -> None:
    if process == os.getpid():
        with suppress(Exception):
            server.post({"session_id": session_id, "close_session": 1}, b"SELECT 1", aside=True).close()
