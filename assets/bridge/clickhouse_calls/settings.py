"""A statement's settings, sorted into those for the server and those that the driver acted on itself."""

from __future__ import annotations

import codecs
import re
from collections.abc import Container, Mapping
from typing import Any

from .columns import _Options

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


def _url_parameters(settings: Mapping[str, Any], known: Container[str]) -> dict[str, str]:
    """The native protocol ignored a name that the server did not know, and HTTP refuses it."""
    sent = {
        name: str(value)
        for name, value in settings.items()
        if name not in _CLIENT_SETTINGS and name in known and not re.fullmatch(_FORMAT_SETTINGS, name)
    }
    quota = {"quota_key": settings["quota_key"]} if settings["quota_key"] else {}
    return {**sent, **quota, "stacktrace": "1"}


def _trace_headers(settings: Mapping[str, Any]) -> dict[str, str]:
    if not settings["opentelemetry_traceparent"]:
        return {}
    return {name: settings[f"opentelemetry_{name}"] for name in ("traceparent", "tracestate")}


def _options_from(settings: Mapping[str, Any], server_zone: str, types_check: bool) -> _Options:
    return _Options(
        server_zone,
        types_check=types_check,
        use_client_time_zone=bool(settings.get("use_client_time_zone")),
        strings_encoding=None if settings["strings_as_bytes"] else codecs.lookup(settings["strings_encoding"]).name,
        null_as_default=bool(settings["input_format_null_as_default"]),
        tuples_as_dicts=bool(settings.get("allow_experimental_object_type") and settings["namedtuple_as_json"]),
        use_numpy=bool(settings["use_numpy"]),
    )
