"""Leads both drivers to the throwaway server, and notes every attempt to reach something else."""

from __future__ import annotations

import errno
import sys
from typing import Any

import clickhouse_driver
from clickhouse_driver.connection import Connection
from clickhouse_driver.errors import ServerException
from urllib3.connectionpool import HTTPConnectionPool

from . import sql, trace
from .job import JOB
from .server import HOST, Address

UNKNOWN_DATABASE = 81
address = Address(native=1, http=1)


def connection(defined: dict[str, Any]) -> dict[str, Any]:
    """It serves both drivers: the native one is moved to its own port when it is made."""
    extra = {"settings": defined.get("native_settings"), "session_settings": defined.get("http_settings")}
    fields = {"conn_type": "clickhouse", "host": HOST, "port": address.http, "login": "default"}
    return {**fields, "schema": defined.get("database") or None, "extra": {k: v for k, v in extra.items() if v}}


def install() -> None:
    _route_native()
    _route_http()
    _watch_values()
    sys.addaudithook(_watch_sockets)


def _route_native() -> None:
    make, connect, send_query = clickhouse_driver.Client.__init__, Connection.connect, Connection.send_query

    def make_for_server(client: Any, *args: Any, **kwargs: Any) -> None:
        if str(kwargs.get("port")) == str(address.http):
            kwargs["port"] = address.native
            kwargs.pop("session_settings", None)
        make(client, *args, **kwargs)

    def connect_if_known(native: Any) -> Any:
        if native.hosts[0] == (HOST, address.native):
            trace.note_call()
            # The embedded server may stop where a real one would refuse.
            if native.database and address.rows(f"EXISTS DATABASE {sql.name(native.database)}") == [[0]]:
                trace.current.missing_databases.add(native.database)
                raise ServerException(f"DB::Exception: Database {native.database} does not exist.", UNKNOWN_DATABASE)
        return connect(native)

    def send_local_query(native: Any, query: str, *args: Any, **kwargs: Any) -> Any:
        trace.note_call()
        return send_query(native, sql.localised(query), *args, **kwargs)

    clickhouse_driver.Client.__init__ = make_for_server
    Connection.connect, Connection.send_query = connect_if_known, send_local_query


def _route_http() -> None:
    urlopen = HTTPConnectionPool.urlopen

    def send_local_query(pool: Any, method: str, url: str, body: Any = None, *args: Any, **kwargs: Any) -> Any:
        if (pool.host, pool.port) == (HOST, address.http):
            trace.note_call()
            if isinstance(body, bytes) and "query=" not in url:
                body = sql.localised(body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
            elif isinstance(body, str):
                body = sql.localised(body)
        return urlopen(pool, method, url, body, *args, **kwargs)

    HTTPConnectionPool.urlopen = send_local_query  # type: ignore[method-assign,assignment]


def _watch_values() -> None:
    """The server sees parameters only as bound text, without their names."""
    bind, settle = clickhouse_driver.Client.substitute_params, clickhouse_driver.Client.make_query_settings

    def note_and_bind(client: Any, query: str, params: Any, context: Any) -> Any:
        trace.note_values(params)
        return bind(client, query, params, context)

    def note_and_settle(client: Any, settings: Any) -> Any:
        trace.note_values({**client.settings, **(settings or {})})
        return settle(client, settings)

    clickhouse_driver.Client.substitute_params = note_and_bind
    clickhouse_driver.Client.make_query_settings = note_and_settle


def _watch_sockets(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("socket.connect", "socket.getaddrinfo"):
        return
    target = arguments[1] if event == "socket.connect" else arguments
    host, port = target[:2] if isinstance(target, tuple) else (target, "socket")
    if not port or (host == HOST and port in Address.taken):
        return
    # Within the sandbox, loopback holds only what the user's stand-ins have started.
    is_inside = JOB.is_sandboxed and (host in (HOST, "localhost", "::1") or port == "socket")
    (trace.current.lacks if is_inside else trace.current.denied).append(f"it needs {host}:{port}")
    if not is_inside:
        raise ConnectionRefusedError(errno.ECONNREFUSED, "clickshift verify blocks the network")
