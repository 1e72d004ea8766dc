"""Strings, and the values that may be given as strings: UUIDs and addresses."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import AddressValueError, IPv4Address, IPv6Address
from itertools import repeat
from operator import attrgetter
from typing import Any
from uuid import UUID

from .columns import _Options, _read_by_library, _Scalar, _types_of
from .errors import CannotParseDomainError, CannotParseUuidError, TooLargeStringSize


class _String(_Scalar):
    """Text where the bytes can be decoded, and bytes where they cannot."""

    def __init__(self, options: _Options) -> None:
        super().__init__(options)
        self.encoding = options.strings_encoding
        self.accepted = (str,) if self.encoding else (bytes,)
        self.default = self.zero = "" if self.encoding else b""

    def read(self, source: Any, count: int) -> Any:
        if self.encoding != "utf-8":
            return [self._decoded(raw, raw) for raw in source.read_str_col(count, None)]
        # The library turns what it cannot decode into hex, for good. Latin-1 loses nothing, and is right for ASCII.
        values = source.read_str_col(count, "latin-1")
        joined = "\0".join(values)
        if joined.isascii():
            return values
        with suppress(UnicodeDecodeError):
            if len(texts := joined.encode("latin-1").decode().split("\0")) == count:
                return texts
        return [self._decoded(raw, raw) for raw in map(str.encode, values, repeat("latin-1"))]

    def _decoded(self, raw: bytes, otherwise: bytes) -> str | bytes:
        try:
            return raw.decode(self.encoding) if self.encoding else otherwise
        except UnicodeDecodeError:
            return otherwise

    def _encoded(self, value: Any) -> bytes:
        if isinstance(value, bytes):
            return value
        if not self.encoding:
            raise ValueError("bytes object expected")
        return value.encode(self.encoding)

    def pack(self, stored: Sequence[Any], body: bytearray) -> None:
        from clickhouse_connect.driver.ctypes import data_conv

        if self.encoding == "utf-8":
            # Short ASCII strings, each after its length, are themselves ASCII. One join is the quickest way there.
            with suppress(TypeError, ValueError):
                parts = [""] * (2 * len(stored))
                parts[::2], parts[1::2] = bytes(map(len, stored)).decode("ascii"), stored
                body += "".join(parts).encode("ascii")
                return
        # Left to itself, the library would store 0 or [] as an empty string.
        if self.encoding == "utf-8" and _types_of(stored) == {str}:
            data_conv.write_str_col(stored, False, "utf-8", body)
        else:
            data_conv.write_str_col(list(map(self._encoded, stored)), False, None, body)


class _FixedString(_String):
    def __init__(self, options: _Options, size: int) -> None:
        super().__init__(options)
        self.size = size
        self.accepted = (str,) if self.encoding else (bytes, bytearray)

    def read(self, source: Any, count: int) -> Any:
        padded = source.read_bytes_col(self.size, count)
        if self.encoding:
            with suppress(UnicodeDecodeError):
                return list(map(bytes.decode, map(bytes.rstrip, padded, repeat(b"\0")), repeat(self.encoding)))
        return [self._decoded(raw.rstrip(b"\0"), raw) for raw in padded]

    def pack(self, stored: Sequence[Any], body: bytearray) -> None:
        size = self.size
        for raw in map(self._encoded, stored) if self.encoding else stored:
            if len(raw) > size:
                raise TooLargeStringSize()
            body += bytes.ljust(raw, size, b"\0")


class _Uuid(_Scalar):
    accepted = (str, UUID)

    def read(self, source: Any, count: int) -> Any:
        return _read_by_library("UUID", source, count)

    def convert(self, values: Sequence[Any]) -> Sequence[Any]:
        return list(map(attrgetter("int") if _types_of(values) == {UUID} else self._number, values))

    @staticmethod
    def _number(value: Any) -> int:
        if type(value) is int and value == 0:
            return 0
        try:
            return (value if isinstance(value, UUID) else UUID(value)).int
        except ValueError:
            raise CannotParseUuidError(f"Cannot parse uuid '{value}'") from None

    def pack(self, stored: Sequence[Any], body: bytearray) -> None:
        halves = array("Q", b"".join([number.to_bytes(16, "big") for number in stored]))
        halves.byteswap()  # the high half comes first, and each half is little-endian
        body += halves


class _IPv4(_Scalar):
    accepted = (str, IPv4Address, int)
    code = "I"

    def read(self, source: Any, count: int) -> Any:
        return _read_by_library("IPv4", source, count)

    def is_valid(self, value: Any) -> bool:
        return super().is_valid(value) and _is_address(IPv4Address, value)

    def convert(self, values: Sequence[Any]) -> Sequence[Any]:
        return [value if isinstance(value, int) else int(_address(IPv4Address, value)) for value in values]


class _IPv6(_FixedString):
    def __init__(self, options: _Options) -> None:
        super().__init__(options._replace(strings_encoding=None), 16)
        self.accepted = (str, IPv6Address, bytes)

    def read(self, source: Any, count: int) -> Any:
        return list(map(IPv6Address, source.read_bytes_col(16, count)))

    def is_valid(self, value: Any) -> bool:
        return super().is_valid(value) and _is_address(IPv6Address, value)

    def convert(self, values: Sequence[Any]) -> Sequence[Any]:
        return [value if isinstance(value, bytes) else _address(IPv6Address, value).packed for value in values]


def _address(kind: Any, value: Any) -> Any:
    try:
        return value if isinstance(value, kind) else kind(value)
    except AddressValueError:
        raise CannotParseDomainError(f"Cannot parse {kind.__name__[:4]} '{value}'") from None


def _is_address(kind: Any, value: Any) -> bool:
    try:
        return bool(_address(kind, value))
    except CannotParseDomainError:
        return False
