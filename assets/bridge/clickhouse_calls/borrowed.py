"""A client over a provider hook or a clickhouse-connect client that the caller holds, with the library's errors."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .client import Client
from .errors import Error, NetworkError, ServerException, SocketTimeoutError
from .replies import _BrokenReply, _SilentServer
from .servers import _Server
from .sessions import _Session


class _BorrowedSession(_Session):
    """The session of a clickhouse-connect client. Its owner goes on using it, so it is never closed here."""

    def __init__(self, client: Any) -> None:
        if "_bridge_server" not in vars(client):
            client._bridge_server = _Server(client, compress=False)
        super().__init__(client._bridge_server, client.database, client.params.get("role"))
        shared = ("session_id", "session_timeout", "session_check")
        self._params = {name: client.params[name] for name in shared if name in client.params}

    def begin_statement(self, needs_session: bool) -> None:
        if needs_session and "session_id" in self._params:
            self._pin_settings(self._params)
        elif needs_session:
            self._open()

    def end_statement(self, use: str | None = None) -> None:
        super().end_statement(use)
        self.server.client.database = self.database

    def kill(self, query_id: str, wait: bool) -> None:
        super().kill(query_id, wait=True)  # until it has stopped, the session is locked

    def close(self) -> None:
        pass


class _BorrowedClient(Client):
    def __init__(self, client: Any) -> None:
        self._library_client = client
        # The library adds these to every request, where they would override SET.
        added = {"date_time_input_format", "cast_string_to_dynamic_use_inference"}
        added -= set(getattr(client, "_initial_settings", None) or ())
        self._start({name: value for name, value in client.params.items() if name not in added})

    def _new_session(self) -> _Session:
        return _BorrowedSession(self._library_client)


@contextmanager
def _client_over(source: Any) -> Iterator[Client]:
    from clickhouse_connect.driver.exceptions import DatabaseError, DataError, OperationalError

    try:
        with Client(source) if hasattr(source, "get_client") else _BorrowedClient(source) as client:
            yield client
    except ServerException as error:
        text = getattr(error, "http_text", str(error)).partition(", Stack trace (when")[0]
        name = next(reversed(re.findall(r"\(([A-Z][A-Z0-9_]+)\)", text)), None)
        failure = DatabaseError(f"Received ClickHouse exception, code: {error.code}, server response: {text}")
        vars(failure).update(code=error.code, name=name, message=error.message)
        raise failure from None
    except (NetworkError, SocketTimeoutError, _BrokenReply, _SilentServer) as error:
        raise OperationalError(str(error)) from None
    except Error as error:
        raise DataError(str(error)) from None
