"""What comes back over HTTP: blocks, or a failure, which is raised as the driver raised it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .blocks import _Block, _read_block
from .columns import _buffer_over, _Options
from .errors import NetworkError, ServerException, SocketTimeoutError


class _BrokenReply(EOFError):
    def __init__(self, message: str = "Unexpected EOF while reading bytes") -> None:
        super().__init__(message)


class _SilentServer(TimeoutError):
    pass


def _server_exception(text: str) -> ServerException | None:
    """Reword an error from the way HTTP gives it to the way the native protocol did."""
    found = re.search(r"(?s)Code: (\d+)\. (?:e\.displayText\(\) = )?((?:\w+::)+\w+)(.*)", text)
    if not found:
        return None
    code, kind, rest = found.groups()
    rest = re.sub(r"(?s)\s*\(version [^\n]*\s*(\d+ \w+\s+__exception__\s*)?$", "", rest)
    message, *trace = re.split(r",? Stack trace \(when copying[^\n]*\n\n", rest, maxsplit=1)
    message = re.sub(r"\.? \([A-Z][A-Z0-9_]*\)\s*$", "", message)
    lead = "" if kind == "DB::Exception" else f"{kind}. "
    error = ServerException(f"{lead}{kind}{message}. Stack trace:\n\n{''.join(trace)}", int(code))
    vars(error)["http_text"] = found[0]
    return error


@contextmanager
def _network_errors(address: str) -> Iterator[None]:
    from clickhouse_connect.driver.exceptions import DatabaseError
    from urllib3 import exceptions

    try:
        yield
    except (exceptions.HTTPError, DatabaseError) as error:
        cause: Any = error.__cause__ if isinstance(error, DatabaseError) else error
        if cause is None:
            raise _server_exception(str(error).partition(" (for url ")[0]) or NetworkError(str(error)) from None
        if isinstance(cause, exceptions.MaxRetryError):
            cause = cause.reason
        if isinstance(cause, exceptions.ReadTimeoutError):
            raise _SilentServer("timed out") from None
        if isinstance(cause, exceptions.ProtocolError):
            raise _BrokenReply() from None
        if type(cause) is exceptions.ConnectTimeoutError:
            raise SocketTimeoutError(f"({address})") from None
        raise NetworkError(f"{getattr(cause.__context__, 'strerror', None) or cause} ({address})") from None


class _Reply:
    def __init__(self, response: Any, address: str) -> None:
        self.headers = response.headers
        self._response = response
        self._address = address
        self._tail = (b"", b"")

    def raise_if_refused(self) -> None:
        if self._response.status != 200 or "X-ClickHouse-Exception-Code" in self.headers:
            text = b"".join(self.chunks()).decode(errors="replace")
            problem = f"HTTP status {self._response.status}: {text[:500]} ({self._address})"
            raise _server_exception(text) or NetworkError(problem)

    def chunks(self) -> Iterator[bytes]:
        """A statement that fails after its first rows ends the reply with the error, and then breaks it off."""
        tag = self.headers.get("X-ClickHouse-Exception-Tag")
        mark, failure = f"\r\n__exception__\r\n{tag}".encode(), b""
        try:
            with _network_errors(self._address):
                for chunk in self._response.stream(1 << 20, decode_content=True):
                    self._tail = (self._tail[1], chunk)
                    if failure:
                        failure += chunk
                        continue
                    if tag and (at := chunk.find(mark, -20_000)) >= 0:  # the server keeps the error under 16 kB
                        chunk, failure = chunk[:at], chunk[at:]
                    if chunk:
                        yield chunk
        except _BrokenReply as error:
            raise self._late_failure(failure) or error from None
        finally:
            self.close()
        if failure:
            raise self._late_failure(failure) or _BrokenReply()

    def _late_failure(self, text: bytes = b"") -> ServerException | None:
        return _server_exception((text or b"".join(self._tail)[-20_000:]).decode(errors="replace"))

    def blocks(self, chunks: Iterator[bytes], has_block_info: bool, options: _Options) -> Iterator[_Block]:
        from clickhouse_connect.driver.exceptions import StreamCompleteException

        source = _buffer_over(chunks)
        while True:
            try:
                first = source.read_leb128()
            except StreamCompleteException:
                return
            try:
                if has_block_info and first != 1:  # older servers write an error here, with no mark before it
                    source.read_bytes(1 << 20)
                if has_block_info:
                    source.read_bytes(7)
                block = _read_block(source, source.read_leb128() if has_block_info else first, options)
            except StreamCompleteException:
                raise self._late_failure() or _BrokenReply() from None
            yield block

    def close(self) -> None:
        """A reply that was read to its end has given its connection back already. Any other loses it."""
        self._response.close()
        self._response.release_conn()
