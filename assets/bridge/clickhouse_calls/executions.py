"""One statement, from its text to the blocks of its result."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any
from uuid import uuid4

from .blocks import _Block, _encoded_block, _encoded_rows
from .parameters import _server_parameter, _with_parameters
from .replies import _Reply
from .sessions import _Session
from .settings import _options_from, _trace_headers, _url_parameters
from .statements import _QUERY_WORDS, _around_format, _extra_rows_clause, _first_word, _needs_session, _waiting_insert


class _Execution:
    def __init__(
        self, session: _Session, sql: str, settings: Mapping[str, Any], query_id: str | None, types_check: bool
    ) -> None:
        self.session, self.sql, self.settings = session, sql, settings
        self.first_word = _first_word(sql)
        self.query_id, self.has_callers_id = query_id or str(uuid4()), bool(query_id)
        self.params = _url_parameters(settings, session.server.client.server_settings)
        self.headers = _trace_headers(settings)
        self.options = _options_from(settings, session.server.zone, types_check)
        self.is_running = self.has_result = False
        self.summary: str | None = None
        self._files: dict[str, Any] = {}

    def prepare(self, params: Any, external_tables: Any) -> None:
        self._bind(params)
        self._attach(external_tables)
        self._refuse_what_would_give_less()
        self.session.begin_statement(_needs_session(self.sql))
        self.is_running = True

    def _bind(self, params: Any) -> None:
        """Without parameters the text is not touched, so `%%` stays."""
        zone = self.options.server_zone
        if self.settings["server_side_params"]:
            self.params |= {f"param_{name}": _server_parameter(value, zone) for name, value in (params or {}).items()}
        elif params is not None:
            self.sql = _with_parameters(self.sql, params, zone)
            self.first_word = _first_word(self.sql)

    def _attach(self, external_tables: Any) -> None:
        if hasattr(external_tables, "form_data"):  # clickhouse-connect's ExternalData
            self._files = external_tables.form_data
            self.params |= external_tables.query_params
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
            self.params[f"{name}_format"] = "Native"
            self.params[f"{name}_structure"] = ", ".join(f"{_backquoted(key)} {kind}" for key, kind in structure)

    def _refuse_what_would_give_less(self) -> None:
        in_profile = getattr(self.session.server.client.server_settings.get("extremes"), "value", "0")
        clause = _extra_rows_clause(self.sql)
        if self.first_word in _QUERY_WORDS and self.params.get("extremes", in_profile).lower() in ("1", "true"):
            clause = "the setting extremes"
        if clause:
            raise NotImplementedError(f"ClickHouse does not send the rows of {clause} over HTTP; query them apart")
        if self.first_word == "INSERT" and _waiting_insert(self.sql):
            raise ValueError("this INSERT has no data; pass its rows as a list, a tuple or a generator")

    def send(self) -> _Reply:
        before, asked, after = _around_format(self.sql)
        # The native protocol ignored any other format.
        name = "Null" if asked == "NULL" and self.first_word != "EXPLAIN" else "Native"
        sql = f"{before}FORMAT {name}{after}" if asked else before
        return self._post(sql, name, {**self.params, "query_id": self.query_id})

    def ask(self, sql: str, format_name: str) -> _Reply:
        """Send a question about the statement, under its settings, but for those that would change the answer."""
        left_out = ("limit", "offset", "max_result_rows", "describe_compact_output", "describe_include_subcolumns")
        return self._post(sql, format_name, {key: value for key, value in self.params.items() if key not in left_out})

    def _post(self, sql: str, format_name: str, params: dict[str, Any]) -> _Reply:
        from urllib3 import encode_multipart_formdata

        if version := self.session.server.client.protocol_version:  # without it, DateTime loses its zone
            params["client_protocol_version"] = version
        if not self._files:
            return self.session.post(params, sql.encode(), headers=self.headers, format_name=format_name)
        body, content_type = encode_multipart_formdata(self._files)
        headers = {**self.headers, "Content-Type": content_type}
        return self.session.post({**params, "query": sql}, body, headers=headers, format_name=format_name)

    def blocks(self, reply: _Reply, chunks: Iterator[bytes]) -> Iterator[_Block]:
        format_name = reply.headers.get("X-ClickHouse-Format")
        if format_name not in (None, "Native", "Null"):
            raise NotImplementedError(f"the statement ran, but its result came as {format_name}; remove its FORMAT")
        self.has_result = format_name is not None
        has_zones = bool(self.session.server.client.protocol_version)
        for block in reply.blocks(chunks, has_zones, self.options):
            if not has_zones and any(kind == "DateTime" for _, kind in block.structure):
                raise NotImplementedError("times lack their zones; let client_protocol_version through to the server")
            if block.columns:
                yield block
        self.finish(reply)

    def finish(self, reply: _Reply) -> None:
        self.is_running = False
        self.summary = None if self.has_result else reply.headers.get("X-ClickHouse-Summary")
        self.session.end_statement(self.sql if self.first_word == "USE" else None)


def _backquoted(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"
