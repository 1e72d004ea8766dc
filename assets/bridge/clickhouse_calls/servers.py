"""A server's address, credentials and facts, found through the provider and kept for the life of the process."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Mapping
from copy import copy
from functools import cache
from hashlib import sha256
from http.client import HTTPResponse
from time import monotonic
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlencode

from .replies import _network_errors, _Reply

# Servers close a connection that is idle for 3 seconds or more. A statement sent just then would be lost.
_SECONDS_OF_REUSE = 2
# The native protocol kept a socket busy while a statement ran. HTTP can be silent throughout.
_SECONDS_OF_SILENCE = 86_400


class _ResponseWithoutProgress(HTTPResponse):
    """Drops progress headers as they come. http.client would give up on a long statement after 10,000 of them."""

    def begin(self) -> None:
        stream = self.fp

        def readline(limit: int) -> bytes:
            while (line := stream.readline(limit)).startswith(b"X-ClickHouse-Progress:"):
                pass
            if not line:  # http.client would take headers that break off for a success
                raise ConnectionResetError("the server closed the connection")
            return line

        self.fp = SimpleNamespace(readline=readline, close=stream.close)  # type: ignore[assignment]
        try:
            super().begin()
        finally:
            self.fp = self.fp and stream


class _Server:
    """Sends requests with the address, headers and TLS options of a clickhouse-connect client.

    The client's own calls will not do: they cut errors short, add settings that override SET, and in some
    releases send a write again after a broken connection. This holds no session, so threads and forks share it.
    """

    def __init__(self, client: Any, compress: bool) -> None:
        self.client = client
        self.address = client.url.partition("://")[2]
        self.compress = compress and bool(client.compression)
        self._local = threading.local()
        has_own_zone = getattr(client.server_settings.get("session_timezone"), "value", "")
        reply = self.post({}, b"SELECT serverTimezone()" if has_own_zone else b"SELECT timezone()", format_name="TSV")
        self.zone = b"".join(reply.chunks()).decode().strip()
        # A server learns that a worker is dead when it fails to send progress. A proxy has room
        # for few headers, and shows itself by dropping Keep-Alive or by adding its name.
        is_direct = "Keep-Alive" in reply.headers and "Server" not in reply.headers
        wanted = {
            "send_progress_in_http_headers": "1",
            "http_headers_progress_interval_ms": "500" if is_direct else "120000",
            **({"enable_http_compression": "1"} if self.compress else {}),
        }
        known = client.server_settings
        self.settings = {name: value for name, value in wanted.items() if name in known and not known[name].readonly}

    def post(
        self,
        params: Mapping[str, Any],
        body: Any,
        headers: Mapping[str, str] | None = None,
        format_name: str = "Native",
        aside: bool = False,
    ) -> _Reply:
        """Send a request, once. One that is `aside` has a connection of its own, and is not waited for long."""
        from urllib3 import Timeout, make_headers

        client = self.client
        headers = {**client.headers, "X-ClickHouse-Format": format_name, **(headers or {})}
        if client.server_host_name:
            headers["Host"] = client.server_host_name
        if self.compress:
            headers |= make_headers(accept_encoding=True)
        patience = 5 if aside else max(client.timeout.read_timeout or 0, _SECONDS_OF_SILENCE)
        with _network_errors(self.address):
            response = (self._new_pool() if aside else self._pool()).urlopen(
                "POST",
                f"{client.url}{'' if '/' in self.address else '/'}?{urlencode(params)}",
                body=body,
                headers=headers,
                timeout=Timeout(connect=client.timeout.connect_timeout, read=patience),
                retries=False,
                redirect=False,
                preload_content=False,
            )
        reply = _Reply(response, self.address)
        reply.raise_if_refused()
        return reply

    def _pool(self) -> Any:
        local, now = self._local, monotonic()
        if getattr(local, "process", None) != os.getpid() or now - local.used > _SECONDS_OF_REUSE:
            local.process, local.pool = os.getpid(), self._new_pool()
        local.used = now
        return local.pool

    def _new_pool(self) -> Any:
        """The client's pool manager with no connections in it. The original may serve the whole process."""
        manager = copy(self.client.http)
        manager.pools = type(manager.pools)(1)
        pool = manager.connection_from_url(self.client.url)
        pool.ConnectionCls = _patient_connection(pool.ConnectionCls)
        return manager


@cache
def _patient_connection(base: Any) -> Any:
    class Connection(base):
        response_class = _ResponseWithoutProgress

        def request(self, *args: Any, **kwargs: Any) -> None:
            # urllib3 sends under the timeout for connecting, and a busy server takes a large block slowly.
            if self.sock is None:
                self.connect()
            self.timeout = _SECONDS_OF_SILENCE
            self.sock.settimeout(self.timeout)
            super().request(*args, **kwargs)

    return Connection


_known_servers: dict[bytes, _Server] = {}


class _Target:
    """What a provider hook would connect to. Reads the Airflow connection at once, and the network only when asked."""

    def __init__(self, hook: Any) -> None:
        connection = hook.get_connection(hook.get_conn_id())
        extra = dict(connection.extra_dejson)
        settings = extra.pop("session_settings", None) or {}
        self.settings = {**(json.loads(settings) if isinstance(settings, str) else settings), **hook.session_settings}
        # The provider would name `default` here, where the driver left the choice to the user's account.
        self.database = hook.database if hook.database is not None else connection.schema
        self._hook = hook
        self._fields = {name: getattr(connection, name) for name in ("host", "port", "login", "password")}
        self._fields["extra_dejson"] = extra

    def server(self) -> _Server:
        key = sha256(repr((type(self._hook), self._fields, self._hook.client_kwargs)).encode()).digest()
        if (server := _known_servers.get(key)) is None:
            if len(_known_servers) >= 64:
                _known_servers.clear()
            server = _known_servers[key] = self._connect()
        return server

    def _connect(self) -> _Server:
        # Settings and database go with each statement. The library would refuse the driver's own settings.
        hook = copy(self._hook)
        hook.session_settings, hook.database = {}, "__default__"
        hook.client_kwargs = {**hook.client_kwargs, "autogenerate_session_id": False}
        hook.get_connection = lambda _: SimpleNamespace(schema=None, **self._fields)
        with _network_errors(f"{self._fields['host'] or 'localhost'}:{self._fields['port'] or 8123}"):
            client = hook.get_client()
        client.close_connections()  # or a forked process would inherit the socket
        # As with the driver, nothing is compressed unless the connection asks for it.
        return _Server(client, compress=bool({**hook.client_kwargs, **self._fields["extra_dejson"]}.get("compress")))
