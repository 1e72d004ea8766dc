"""Starts what Python tests and benchmarks run on: ClickHouse servers, and environments with Airflow."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SERVICES = Path(__file__).resolve().parent


def airflow_python(*arguments: str) -> str:
    return subprocess.check_output([SERVICES / "airflow-env", *arguments], text=True).strip()


def airflow_variables(home: str) -> dict[str, str]:
    return {
        "AIRFLOW_HOME": home,
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__FERNET_KEY": "",  # Airflow 2.11's Fernet code breaks with cryptography 51
    }


@contextmanager
def clickhouse(zone: str = "UTC") -> Iterator[tuple[int, int]]:
    """Run a server for the length of the block, and give its native port and its HTTP port."""
    with tempfile.TemporaryDirectory() as data:
        for _ in range(3):  # another process may take a port before the server does
            native, http = free_ports()
            command = [SERVICES / "clickhouse-server", str(native), str(http)]
            with subprocess.Popen(command, env=os.environ | {"TMPDIR": data, "TZ": zone}) as server:
                try:
                    if has_started(server, http):
                        yield native, http
                        return
                finally:
                    server.kill()
    sys.exit("ClickHouse did not start")


def free_ports() -> tuple[int, int]:
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


def has_started(server: subprocess.Popen, http_port: int) -> bool:
    while server.poll() is None:
        try:
            urllib.request.urlopen(f"http://127.0.0.1:{http_port}/?query=SELECT+1", timeout=2).close()
            return True
        except OSError:
            time.sleep(0.1)
    return False
