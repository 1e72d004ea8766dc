"""The little that has to be read in SQL: where statements end, and what ties one to a cluster."""

from __future__ import annotations

import re

STRING = r"'(?:[^'\\]|\\.|'')*'"
QUOTED_NAME = r"`(?:[^`\\]|\\.)*`|\"(?:[^\"\\]|\\.)*\""
COMMENT = r"--[^\n]*|/\*.*?\*/"
NAME = rf"(?:{QUOTED_NAME}|\w+)"
TABLE = rf"(?:(?P<database>{NAME})\.)?(?P<table>{NAME})"
FLAGS = re.IGNORECASE | re.DOTALL
_OPAQUE = f"{STRING}|{QUOTED_NAME}|{COMMENT}"
_CLUSTER = rf"(?:{STRING}|{QUOTED_NAME}|[\w{{}}-]+)"
_CLUSTERED = re.compile(
    rf"""{_OPAQUE}
    |(?P<on_cluster>\bON\s+CLUSTER\s+{_CLUSTER})
    |(?P<engine>\bENGINE\s*=?\s*)(?:Replicated|Shared)(?P<family>\w*MergeTree)
        (?P<keeper>\s*\(\s*{STRING}\s*,\s*{STRING}\s*,?)?
    |(?P<database>\bENGINE\s*=?\s*(?:Replicated|Shared)\b(?:\s*\((?:{STRING}|[^)'])*\))?)
    |(?P<spread>\b(?:ENGINE\s*=?\s*Distributed|(?:FROM|JOIN|FUNCTION)\s+cluster(?:AllReplicas)?)\s*\(\s*){_CLUSTER}
    |(?P<policy>\bstorage_policy\s*=\s*){STRING}
    |(?P<sync>\bSYSTEM\s+SYNC\s+REPLICA\b[^;]*)""",
    FLAGS | re.VERBOSE,
)
_WITH_ROWS = re.compile(r"\s*INSERT\s+INTO\b(?:(?!\bSELECT\b).)*?\b(?:VALUES|FORMAT)\b", FLAGS)


def localised(statement: str) -> str:
    """The same statement for a single server, whose one cluster is called `local`."""

    def local(found: re.Match[str]) -> str:
        if found["family"]:
            return found["engine"] + found["family"] + ("(" if found["keeper"] else "")
        if found["spread"]:
            return found["spread"] + "'local'"
        if found["policy"]:
            return found["policy"] + "'default'"
        if found["sync"]:
            return "SYSTEM DROP MARK CACHE"  # Harmless, and like the original it has no result.
        return "" if found["on_cluster"] or found["database"] else found[0]

    return statement if brings_rows(statement) else _CLUSTERED.sub(local, statement)


def brings_rows(statement: str) -> bool:
    return bool(_WITH_ROWS.match(without_comments(statement[:10_000])))


def without_comments(text: str) -> str:
    return re.sub(_OPAQUE, lambda found: " " if found[0][0] in "-/" else found[0], text, flags=FLAGS).strip()


def statements(script: str) -> list[tuple[int, str]]:
    """Each statement, with the line on which it starts."""
    ends = [found.start() for found in re.finditer(f"{_OPAQUE}|;", script, FLAGS) if found[0] == ";"]
    parts, start, line = [], 0, 1
    for end in [*ends, len(script)]:
        text = script[start:end]
        if bare := without_comments(text):
            parts.append((line + text[: len(text) - len(text.lstrip())].count("\n"), bare))
        start, line = end + 1, line + text.count("\n")
    return parts


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def name(*parts: str) -> str:
    return ".".join("`" + part.replace("\\", "\\\\").replace("`", "\\`") + "`" for part in parts)


def unquoted(text: str | None) -> str:
    return (text or "").strip('`"')
