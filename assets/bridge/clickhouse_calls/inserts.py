"""An INSERT whose rows come from Python."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from itertools import chain, repeat
from typing import Any

from .blocks import _encoded_block, _insert_blocks, _Structure
from .executions import _Execution
from .replies import _Reply
from .statements import _QUOTED, _Insert, _split_at_commas, _unquoted
from .streams import _send_while_made
from .structures import _described, _result_structure


def _insert_structure(execution: _Execution, insert: _Insert) -> _Structure:
    """The columns that the server would have asked the driver for."""
    execution.session.begin_statement(needs_session=False)
    described = _described(execution, insert.source)
    listed = _split_at_commas(insert.column_list)
    if listed in ([], ["*"]):
        return [(name, kind) for name, kind, default in described if default in ("", "DEFAULT")]
    part = rf"{_QUOTED}|\w+"
    if not all(re.fullmatch(rf"({part})(\s*\.\s*({part}))*", item) for item in listed):  # as in * EXCEPT (a)
        return _result_structure(execution, f"SELECT {insert.column_list}\nFROM {insert.source} LIMIT 0")
    types = {name: kind for name, kind, _ in described}
    names = [_column_name(list(map(_unquoted, re.findall(part, item))), types) for item in listed]
    ordinary = {name for name, _, default in described if default not in ("MATERIALIZED", "ALIAS")}
    if len(ordinary.intersection(names)) != len(names):
        _post_insert(execution, insert, [])  # for the server to say what is wrong with the list
    return [(name, types[name]) for name in names]


def _column_name(parts: list[str], known: Container[str]) -> str:
    """`a.b` is a column of a nested table if there is one, and otherwise the column `b` of the table `a`."""
    endings = [".".join(parts[at:]) for at in range(len(parts))]
    return next((name for name in endings if name in known), endings[0])


def _send_rows(execution: _Execution, insert: _Insert, structure: _Structure, data: Any, columnar: bool) -> int:
    """Send all blocks as one INSERT. Apart, those after the first could be dropped as duplicates."""
    size, total = int(execution.settings["insert_block_size"]), 0

    def counted() -> Iterator[bytearray]:
        nonlocal total
        for count, block in _insert_blocks(structure, data, columnar, size, execution.options):
            total += count
            yield block

    blocks = counted()
    made = [next(blocks, b"")]
    if total < size:
        made += blocks
        execution.is_running = True
        reply = _post_insert(execution, insert, made)
    else:
        no_rows = bytes(_encoded_block(structure, 0, repeat(()), execution.options))
        parts = chain(iter(made), blocks)
        del made  # so that the first block is freed once it is sent
        execution.is_running = True
        reply = _send_while_made(lambda body: _post_insert(execution, insert, body), parts, no_rows)
    execution.finish(reply)
    return total


def _post_insert(execution: _Execution, insert: _Insert, blocks: list[Any] | Iterator[bytes]) -> _Reply:
    from clickhouse_connect.driver.compression import get_compressor

    headers = dict(execution.headers)
    body: Any = chain([f"{insert.head} FORMAT Native\n".encode()], blocks)
    if execution.session.server.compress:
        headers["Content-Encoding"] = "zstd"
        body = map(get_compressor("zstd").compress_block, body)
    if isinstance(blocks, list):  # with a length, urllib3 sends the parts without copying them
        body = list(body)
        headers["Content-Length"] = str(sum(map(len, body)))
    reply = execution.session.post({**execution.params, "query_id": execution.query_id}, body, headers=headers)
    for _ in reply.blocks(reply.chunks(), False, execution.options):  # a late failure is in the body
        pass
    return reply
