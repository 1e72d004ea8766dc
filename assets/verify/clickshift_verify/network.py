"""Keeps DAG files that connect on import from reaching anything. It stops accidents, and is no sandbox."""

from __future__ import annotations

import ctypes
import errno
import platform
import socket
import struct
import sys
from typing import NoReturn

SOCKET_CALL = {"x86_64": 41, "aarch64": 198}


def block() -> None:
    def refuse(*_args: object, **_kwargs: object) -> NoReturn:
        raise ConnectionRefusedError(errno.ECONNREFUSED, "clickshift verify blocks the network")

    for name in ("connect", "connect_ex", "sendto"):
        setattr(socket.socket, name, refuse)
    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        setattr(socket, name, refuse)
    if sys.platform == "linux" and platform.machine() in SOCKET_CALL:
        _deny_system_call(SOCKET_CALL[platform.machine()])


def _deny_system_call(number: int) -> None:
    """A seccomp filter, which also binds C libraries such as libpq, and child processes."""
    load_number, jump_if_equal, answer = 0x20, 0x15, 0x06
    fail, allow = 0x0005_0000 | errno.ENETUNREACH, 0x7FFF_0000
    steps = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, number), (answer, 0, 0, fail), (answer, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    no_new_privileges, set_seccomp, as_filter, unused = 38, 22, ctypes.c_ulong(2), ctypes.c_ulong(0)
    prctl = ctypes.CDLL(None).prctl
    prctl(no_new_privileges, ctypes.c_ulong(1), unused, unused, unused)
    prctl(set_seccomp, as_filter, program, unused, unused)
