"""The little that has to be read from a statement's text. The server does all real parsing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

_QUOTED = r"""'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'|"(?:[^"\\]|\\.|"")*"|`(?:[^`\\]|\\.|``)*`"""
_TOKEN = rf"(?s)(?P<blank>[\s\ufeff]+|(?:--|//|#[ !])[^\n]*)|/\*|{_QUOTED}|(?P<tag>\$\w*\$).*?(?P=tag)|\w+|."
_ESCAPES = {"\b": "b", "\f": "f", "\r": "r", "\n": "n", "\t": "t", "\0": "0", "\a": "a", "\v": "v"}
_QUERY_WORDS = ("SELECT", "WITH", "FROM", "(")
_READING_WORDS = (*_QUERY_WORDS, "SHOW", "DESC", "DESCRIBE", "EXPLAIN", "EXISTS", "CHECK")


class _Token(NamedTuple):
    word: str  # in upper case
    start: int
    end: int
    depth: int  # of brackets


class _Insert(NamedTuple):
    """An INSERT that waits for rows."""

    head: str  # the text before VALUES or FORMAT
    source: str  # what to DESCRIBE for the types of the rows
    column_list: str


def _tokens(sql: str) -> Iterator[_Token]:
    position = depth = 0
    pattern = re.compile(_TOKEN)
    while found := pattern.match(sql, position):
        text, position = found[0], found.end()
        if text == "/*":
            position = _end_of_comment(sql, found.start())
        elif not found["blank"]:
            depth -= text == ")"
            yield _Token(text.upper(), found.start(), position, depth)
            depth += text == "("


def _end_of_comment(sql: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(sql, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(sql)


def _first_word(sql: str) -> str:
    return next((token.word for token in _tokens(sql)), "")


def _unquoted(text: str) -> str:
    if text[:1] not in ("'", '"', "`"):
        return text
    letters = {letter: character for character, letter in _ESCAPES.items()}
    return re.sub(rf"(?s)\\(.)|{text[0] * 2}", lambda pair: letters.get(pair[1], pair[0][1]), text[1:-1])


def _split_at_commas(text: str) -> list[str]:
    items: list[list[_Token]] = [[]]
    for token in _tokens(text):
        if token.word == "," and not token.depth:
            items.append([])
        else:
            items[-1].append(token)
    return [text[item[0].start : item[-1].end] for item in items if item]


def _needs_session(sql: str) -> bool:
    """Whether the statement leaves something behind for the next one."""
    first = _first_word(sql)
    if first in ("CREATE", "REPLACE", "ATTACH"):
        return any(token.word == "TEMPORARY" for token in islice(_tokens(sql), 4))
    return first in ("SET", "USE", "BEGIN", "START", "EXECUTE")


def _around_format(sql: str) -> tuple[str, str, str]:
    """The text before the FORMAT clause of a statement that reads, the format's name if any, and the text after."""
    if "format" not in sql.lower() or _first_word(sql) not in _READING_WORDS:
        return sql, "", ""
    tokens = [token for token in _tokens(sql) if not token.depth]
    words = [token.word for token in tokens] + [";"]
    # After these, `format` is the name of a column or a table.
    leads_to_name = "SELECT DISTINCT FROM JOIN AS BY WHERE HAVING ON AND OR NOT TABLE DESCRIBE , . = + - / < >".split()
    for at in range(len(tokens) - 2, 0, -1):
        is_last = words[at] == "FORMAT" and words[at + 2] in (";", "SETTINGS")
        if is_last and words[at - 1] not in leads_to_name and words[at + 1] not in ("ASC", "DESC", "FINAL", ";", ")"):
            return sql[: tokens[at].start], words[at + 1], sql[tokens[at + 1].end :]
    return sql, "", ""


def _without_ending(sql: str) -> str:
    """The statement without its semicolon and closing comments, to go between brackets."""
    return sql[: max((token.end for token in _tokens(sql) if token.word != ";"), default=0)]


def _extra_rows_clause(sql: str) -> str | None:
    """The part of a statement that asks for rows which the server sends only over the native protocol."""
    lower = sql.lower()
    if ("totals" not in lower and "extremes" not in lower) or _first_word(sql) not in (*_QUERY_WORDS, "SET"):
        return None
    words = [token.word for token in _tokens(sql)]
    if ("WITH", "TOTALS") in {pair for pair, after in zip(pairwise(words), [*words[2:], ""]) if after != "AS"}:
        return "WITH TOTALS"
    is_set = re.search(r"\b(SET|SETTINGS) (\S+ = \S+ , )*EXTREMES = '?(1|TRUE)\b", " ".join(words))
    return "the setting extremes" if is_set else None


def _waiting_insert(sql: str) -> _Insert | None:
    """Take apart `INSERT INTO ... VALUES`, or `... FORMAT name`, if no data follows it."""
    if _first_word(sql) != "INSERT":
        return None
    tokens: list[_Token] = []
    rest = _tokens(sql)
    for token in rest:
        names_table = len(tokens) < 3 or tokens[-1].word in (".", "TABLE")
        is_call = token.word == "FORMAT" and sql[token.end : token.end + 1] == "("
        if token.word in ("VALUES", "FORMAT") and not (token.depth or names_table or is_call):
            break
        tokens.append(token)
    else:
        return None
    if any(after.word != ";" for after in islice(rest, int(token.word == "FORMAT"), 3)):
        return None
    head = sql[: token.start]
    words = [token.word for token in tokens]
    if "SELECT" in [token.word for token in tokens[3:] if not token.depth]:
        if ("INPUT", "(") not in pairwise(words):
            return None
        structure = tokens[list(pairwise(words)).index(("INPUT", "(")) + 2]
        return _Insert(head, f"null({sql[structure.start : structure.end]})", "")
    return _Insert(head, *_insert_target(sql, [token for token in tokens[2:] if not token.depth]))


def _insert_target(sql: str, tokens: list[_Token]) -> tuple[str, str]:
    """The table, or table function, and the list of columns, from the outermost tokens after INSERT INTO."""
    if len(tokens) > 1 and tokens[0].word == "TABLE":
        tokens = tokens[1:]
    words = [token.word for token in tokens] + ["", ""]
    if words[0] == "FUNCTION" and words[2] == "(":
        first, last = 1, 3
    else:
        first, last = 0, 2 if words[1] == "." else 0
    source = sql[tokens[first].start : tokens[min(last, len(tokens) - 1)].end] if tokens else ""
    if "PARTITION" in words[last + 1 : last + 2]:  # its expression may end in brackets too
        last = next((at for at in range(last + 3, len(tokens)) if words[at : at + 2] == [")", "("]), last)
    has_list = words[last + 1 : last + 3] == ["(", ")"]
    return source, sql[tokens[last + 1].end : tokens[last + 2].start] if has_list else ""
