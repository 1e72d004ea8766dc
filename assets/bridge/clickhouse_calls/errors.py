"""The errors of clickhouse-driver, by their names, with their constructors and their text."""

from __future__ import annotations

from importlib import import_module
from typing import Any


def _shared_with_driver(ours: Any) -> Any:
    """While clickhouse-driver is installed, use its class: one handler then catches both its errors and ours."""
    module = "dbapi.errors" if ours.__name__.startswith("DbApi") else "errors"
    ours.__name__ = ours.__name__.removeprefix("DbApi")
    try:
        return getattr(import_module(f"clickhouse_driver.{module}"), ours.__name__)
    except (ImportError, AttributeError):
        return ours


@_shared_with_driver
class Error(Exception):
    code: int | None = None

    def __init__(self, message: str | None = None) -> None:
        super().__init__(message)
        self.message = message

    def __str__(self) -> str:
        return f"Code: {self.code}." if self.message is None else f"Code: {self.code}. {self.message}"


@_shared_with_driver
class ServerException(Error):
    def __init__(self, message: str, code: int | None = None, nested: Exception | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.nested = nested

    def __str__(self) -> str:
        cause = f"\nNested: {self.nested}" if self.nested else ""
        return f"Code: {self.code}.{cause}\n{self.message}"


@_shared_with_driver
class LogicalError(Error):
    code = 49


@_shared_with_driver
class UnknownTypeError(Error):
    code = 50


@_shared_with_driver
class ChecksumDoesntMatchError(Error):
    code = 40


@_shared_with_driver
class TypeMismatchError(Error):
    code = 53


@_shared_with_driver
class UnknownCompressionMethod(Error):
    code = 89


@_shared_with_driver
class TooLargeStringSize(Error):
    code = 131


@_shared_with_driver
class NetworkError(Error):
    code = 210


@_shared_with_driver
class SocketTimeoutError(Error):
    code = 209


@_shared_with_driver
class UnexpectedPacketFromServerError(Error):
    code = 102


@_shared_with_driver
class UnknownPacketFromServerError(Error):
    code = 100


@_shared_with_driver
class CannotParseUuidError(Error):
    code = 376


@_shared_with_driver
class CannotParseDomainError(Error):
    code = 441


@_shared_with_driver
class PartiallyConsumedQueryError(Error):
    code = -1

    def __str__(self) -> str:
        return "Simultaneous queries on single connection detected"


@_shared_with_driver
class DbApiWarning(Exception):
    pass


@_shared_with_driver
class DbApiError(Exception):
    pass


@_shared_with_driver
class DbApiInterfaceError(DbApiError):
    pass


@_shared_with_driver
class DbApiDatabaseError(DbApiError):
    pass


@_shared_with_driver
class DbApiInternalError(DbApiDatabaseError):
    pass


@_shared_with_driver
class DbApiOperationalError(DbApiDatabaseError):
    pass


@_shared_with_driver
class DbApiProgrammingError(DbApiDatabaseError):
    pass


@_shared_with_driver
class DbApiIntegrityError(DbApiDatabaseError):
    pass


@_shared_with_driver
class DbApiDataError(DbApiDatabaseError):
    pass


@_shared_with_driver
class DbApiNotSupportedError(DbApiDatabaseError):
    pass
