"""The names and types of columns. The native protocol sent them ahead of any rows, and HTTP has to ask."""

from __future__ import annotations

import re
from contextlib import suppress

from .blocks import _Structure
from .columns import _buffer_over, _Options
from .errors import ServerException
from .executions import _Execution
from .statements import _QUERY_WORDS, _READING_WORDS, _around_format, _tokens, _without_ending


def _empty_structure(execution: _Execution) -> _Structure:
    """The columns of a result with no rows. Only a statement that changes nothing is sent again."""
    if not execution.has_result:
        return []
    before, _, after = _around_format(execution.sql)
    sql = before + after
    if execution.first_word in _QUERY_WORDS:
        with suppress(ServerException):
            return [(name, kind) for name, kind, _ in _described(execution, f"(\n{_without_ending(sql)}\n)")]
    if execution.first_word == "KILL":
        return _result_structure(execution, f"KILL {list(_tokens(sql))[1].word} WHERE 0 TEST")
    return _result_structure(execution, sql) if execution.first_word in _READING_WORDS else []


def _result_structure(execution: _Execution, sql: str) -> _Structure:
    reply = execution.ask(sql, "RowBinaryWithNamesAndTypes")
    source = _buffer_over(iter([b"".join(reply.chunks())]))
    names = [source.read_leb128_str() for _ in range(source.read_leb128())]
    return [(name, source.read_leb128_str()) for name in names]


def _described(execution: _Execution, source: str) -> list[tuple[str, str, str]]:
    """The name, the type and the kind of default of each column."""
    reply, server = execution.ask(f"DESCRIBE TABLE {source}", "Native"), execution.session.server
    blocks = reply.blocks(reply.chunks(), bool(server.client.protocol_version), _Options(server.zone))
    rows = [row for block in blocks for row in zip(*block.columns[:3])]
    return [(name, _on_one_line(kind), default) for name, kind, default in rows]


def _on_one_line(type_name: str) -> str:
    """DESCRIBE spreads a named tuple over several lines."""
    return re.sub(r"\n *", "", re.sub(r",\n *", ", ", type_name)) if "\n" in type_name else type_name
