"""One statement, from its settings to its blocks."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, repeat
from typing import Any
from uuid import uuid4

from .blocks import _Block, _encoded_block, _encoded_rows, _insert_blocks, _Structure
from .columns import _buffer_over, _Options
from .errors import ServerException
from .parameters import _server_parameter, _with_parameters
from .replies import _Reply
from .sessions import _Session
from .statements import (
    _QUERY_WORDS,
    _QUOTED,
    _READING_WORDS,
    _around_format,
    _extra_rows_clause,
    _first_word,
    _Insert,
    _needs_session,
    _split_at_commas,
    _unquoted,
    _waiting_insert,
    _without_ending,
)
from .streams import _send_while_made

# The driver acted on these itself, and did not send them.
_CLIENT_SETTINGS: dict[str, Any] = {
    "insert_block_size": 1_048_576,
    "strings_as_bytes": False,
    "strings_encoding": "utf-8",
    "use_numpy": False,
    "opentelemetry_traceparent": None,
    "opentelemetry_tracestate": "",
    "quota_key": "",
    "input_format_null_as_default": False,
    "namedtuple_as_json": True,
    "server_side_params": False,
}
# These changed nothing over the native protocol. Over HTTP they would change how blocks are sent.
_FORMAT_SETTINGS = r"((default|input|output|framing_output)_)?format|(input|output)_format_native_\w+|compression"

_SHAPING_SETTINGS = ("limit", "offset", "max_result_rows", "describe_compact_output", "describe_include_subcolumns")


class _Execution:
    def __init__(
        self, session: _Session, sql: str, settings: Mapping[str, Any], query_id: str | None, types_check: bool
    ) -> None:
        self.session, self.sql = session, sql
        self.first_word = _first_word(sql)
        self.query_id = query_id or str(uuid4())
        self.is_running = False
        self.summary: str | None = None
        self._has_result = False
        self._own = own = {name: settings.get(name, default) for name, default in _CLIENT_SETTINGS.items()}
        self._params = {
            name: str(value)
            for name, value in settings.items()
            # The native protocol ignored a name that the server did not know. HTTP refuses it.
            if name in session.server.client.server_settings
            and not (name in own or re.fullmatch(_FORMAT_SETTINGS, name))
        }
        self._params |= {"stacktrace": "1"} | ({"quota_key": own["quota_key"]} if own["quota_key"] else {})
        self._headers = {}
        if own["opentelemetry_traceparent"]:
            self._headers = {name: own[f"opentelemetry_{name}"] for name in ("traceparent", "tracestate")}
        self._files: dict[str, Any] = {}
        self.options = _Options(
            session.server.zone,
            types_check=types_check,
            use_client_time_zone=bool(settings.get("use_client_time_zone")),
            strings_encoding=None if own["strings_as_bytes"] else codecs.lookup(own["strings_encoding"]).name,
            null_as_default=bool(own["input_format_null_as_default"]),
            tuples_as_dicts=bool(settings.get("allow_experimental_object_type") and own["namedtuple_as_json"]),
            use_numpy=bool(own["use_numpy"]),
        )

    def prepare(self, params: Any, external_tables: Any) -> None:
        self._bind(params)
        self._attach(external_tables)
        self._check()
        self.session.begin_statement(_needs_session(self.sql))
        self.is_running = True

    def _bind(self, params: Any) -> None:
        """Without parameters the text is not touched, so `%%` stays."""
        zone = self.options.server_zone
        if self._own["server_side_params"]:
            self._params |= {f"param_{name}": _server_parameter(value, zone) for name, value in (params or {}).items()}
        elif params is not None:
            self.sql = _with_parameters(self.sql, params, zone)
            self.first_word = _first_word(self.sql)

    def _attach(self, external_tables: Any) -> None:
        if hasattr(external_tables, "form_data"):  # clickhouse-connect's ExternalData
            self._files = external_tables.form_data
            self._params |= external_tables.query_params
            return
        for table in external_tables or ():
            name, structure, data = table["name"], table["structure"], table["data"]
            if not structure:
                raise ValueError(f'Empty table "{name}" structure')
            if self.options.use_numpy:
                block = _encoded_block(structure, len(data), [data[key].values for key, _ in structure], self.options)
            else:
                block = _encoded_rows(structure, data or [], self.options)
            self._files[name] = (name, bytes(block))
            self._params[f"{name}_format"] = "Native"
            self._params[f"{name}_structure"] = ", ".join(f"{_backquoted(key)} {kind}" for key, kind in structure)

    def _check(self) -> None:
        """Refuse what would succeed with less than the driver gave."""
        profile = getattr(self.session.server.client.server_settings.get("extremes"), "value", "0")
        has_extremes = self.first_word in _QUERY_WORDS and self._params.get("extremes", profile).lower() in (
            "1",
            "true",
        )
        if clause := "the setting extremes" if has_extremes else _extra_rows_clause(self.sql):
            raise NotImplementedError(f"ClickHouse does not send the rows of {clause} over HTTP; query them apart")
        if self.first_word == "INSERT" and _waiting_insert(self.sql):
            raise ValueError("this INSERT has no data; pass its rows as a list, a tuple or a generator")

    def send(self) -> _Reply:
        before, asked, after = _around_format(self.sql)
        # The native protocol ignored any other format.
        name = "Null" if asked == "NULL" and self.first_word != "EXPLAIN" else "Native"
        return self._post(f"{before}FORMAT {name}{after}" if asked else before, name, query_id=self.query_id)

    def _post(self, sql: str, format_name: str = "Native", **params: Any) -> _Reply:
        from urllib3 import encode_multipart_formdata

        is_own = "query_id" not in params  # a question of ours, whose answer the caller's settings must not cut
        params |= {key: value for key, value in self._params.items() if not (is_own and key in _SHAPING_SETTINGS)}
        if version := self.session.server.client.protocol_version:  # without it, DateTime loses its zone
            params["client_protocol_version"] = version
        if not self._files:
            return self.session.post(params, sql.encode(), headers=self._headers, format_name=format_name)
        body, content_type = encode_multipart_formdata(self._files)
        headers = {**self._headers, "Content-Type": content_type}
        return self.session.post({**params, "query": sql}, body, headers=headers, format_name=format_name)

    def blocks(self, reply: _Reply, chunks: Iterator[bytes]) -> Iterator[_Block]:
        format_name = reply.headers.get("X-ClickHouse-Format")
        if format_name not in (None, "Native", "Null"):
            raise NotImplementedError(f"the statement ran, but its result came as {format_name}; remove its FORMAT")
        self._has_result = format_name is not None
        has_block_info = bool(self.session.server.client.protocol_version)
        for block in reply.blocks(chunks, has_block_info, self.options):
            if not has_block_info and any(kind == "DateTime" for _, kind in block.structure):
                raise NotImplementedError(
                    "times come without their zones: let client_protocol_version reach the server"
                )
            if block.columns:
                yield block
        self.is_running = False
        self.summary = None if self._has_result else reply.headers.get("X-ClickHouse-Summary")
        self.session.end_statement(self.sql if self.first_word == "USE" else None)

    def empty_structure(self) -> _Structure:
        """An empty result comes without its columns, so ask again in a way that changes nothing."""
        if not self._has_result:
            return []
        before, _, after = _around_format(self.sql)
        sql = before + after
        if self.first_word in _QUERY_WORDS:
            with suppress(ServerException):
                return [(name, kind) for name, kind, _ in self._described(f"(\n{_without_ending(sql)}\n)")]
        if self.first_word == "KILL":
            sql = f"KILL {'MUTATION' if re.search(r'(?i)KILL.+?MUTATION', sql) else 'QUERY'} WHERE 0 TEST"
        elif self.first_word not in _READING_WORDS:
            return []
        return self._header(sql)

    def _header(self, sql: str) -> _Structure:
        reply = self._post(sql, "RowBinaryWithNamesAndTypes")
        source = _buffer_over(iter([b"".join(reply.chunks())]))
        names = [source.read_leb128_str() for _ in range(source.read_leb128())]
        return [(name, source.read_leb128_str()) for name in names]

    def _described(self, source: str) -> list[tuple[str, str, str]]:
        """The name, the type and the kind of default of each column."""
        reply = self._post(f"DESCRIBE TABLE {source}")
        has_block_info = bool(self.session.server.client.protocol_version)
        blocks = reply.blocks(reply.chunks(), has_block_info, _Options(self.options.server_zone))
        rows = [row for block in blocks for row in zip(*block.columns[:3])]
        # DESCRIBE spreads a named tuple over several lines.
        return [(name, re.sub(r"\n *", "", re.sub(r",\n *", ", ", kind)), default) for name, kind, default in rows]

    def insert_structure(self, insert: _Insert) -> _Structure:
        """The columns that the server would have asked the driver for."""
        self.session.begin_statement(needs_session=False)
        described = self._described(insert.source)
        listed = _split_at_commas(insert.column_list)
        if listed in ([], ["*"]):
            return [(name, kind) for name, kind, default in described if default in ("", "DEFAULT")]
        part = rf"{_QUOTED}|\w+"
        if not all(re.fullmatch(rf"({part})(\s*\.\s*({part}))*", item) for item in listed):
            return self._header(f"SELECT {insert.column_list}\nFROM {insert.source} LIMIT 0")  # as in * EXCEPT (a)
        names = [".".join(map(_unquoted, re.findall(part, item))) for item in listed]
        types = {name: kind for name, kind, _ in described}
        ordinary = {name for name, _, default in described if default not in ("MATERIALIZED", "ALIAS")}
        if len(ordinary.intersection(names)) != len(names):
            self._post_insert(insert, [])  # for the server to say what is wrong with the list
        return [(name, types[name]) for name in names]

    def insert(self, insert: _Insert, structure: _Structure, data: Any, columnar: bool) -> int:
        """Send all blocks as one INSERT. Apart, those after the first could be dropped as duplicates."""
        size, total = int(self._own["insert_block_size"]), 0
        blocks = _insert_blocks(structure, data, columnar, size, self.options)

        def counted() -> Iterator[bytearray]:
            nonlocal total
            for count, block in blocks:
                total += count
                yield block

        parts = counted()
        first = next(parts, b"")
        self.is_running = True
        if total < size:
            reply = self._post_insert(insert, [first, *parts])
        else:
            no_rows = bytes(_encoded_block(structure, 0, repeat(()), self.options))
            reply = _send_while_made(lambda body: self._post_insert(insert, body), chain([first], parts), no_rows)
        self.is_running = False
        self.summary = reply.headers.get("X-ClickHouse-Summary")
        self.session.end_statement()
        return total

    def _post_insert(self, insert: _Insert, blocks: list[Any] | Iterator[bytes]) -> _Reply:
        from clickhouse_connect.driver.compression import get_compressor

        server, headers = self.session.server, self._headers
        statement = f"{insert.head} FORMAT Native\n".encode()
        body: Any = chain([statement], blocks)
        if server.compress:
            headers = {**headers, "Content-Encoding": "zstd"}
            body = map(get_compressor("zstd").compress_block, body)
        if isinstance(blocks, list):  # with a length, urllib3 sends the parts without copying them
            body = list(body)
            headers = {**headers, "Content-Length": str(sum(map(len, body)))}
        reply = self.session.post({**self._params, "query_id": self.query_id}, body, headers=headers)
        for _ in reply.blocks(reply.chunks(), False, self.options):  # a late failure is in the body
            pass
        return reply


def _backquoted(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"
