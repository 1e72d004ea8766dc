"""A throwaway ClickHouse."""

from __future__ import annotations

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlencode

from .job import JOB

HOST = "127.0.0.1"
PATIENCE_SECONDS = 120
ACCESS = f"<password/><networks><ip>{HOST}</ip></networks><quota>default</quota>"
# With no sandbox around it, the server itself has to refuse files and other hosts.
GRANTS = "<grants><query>GRANT ALL ON *.*</query><query>REVOKE SOURCES ON *.*</query></grants>"
# One thread, no background merges and no work left over from a statement: two runs then give the same rows in order.
STEADY = """<max_threads>1</max_threads><mutations_sync>2</mutations_sync><async_insert>0</async_insert>
<distributed_foreground_insert>1</distributed_foreground_insert><max_memory_usage>2000000000</max_memory_usage>"""
USERS = f"""<clickhouse>
<profiles><default>{STEADY}</default><inspector>{STEADY}<log_queries>0</log_queries></inspector></profiles>
<quotas><default/></quotas>
<users><default>{ACCESS}<profile>default</profile>{"" if JOB.is_sandboxed else GRANTS}</default>
<inspector>{ACCESS}<profile>inspector</profile>{"" if JOB.is_sandboxed else GRANTS}</inspector></users>
</clickhouse>"""
CONFIG = """<clickhouse>
<listen_host>{host}</listen_host><tcp_port>{native}</tcp_port><http_port>{http}</http_port>
<users_config>users.xml</users_config>
<query_log><database>system</database><table>query_log</table><engine>ENGINE = Memory</engine></query_log>
<merge_tree><max_bytes_to_merge_at_max_space_in_pool>1</max_bytes_to_merge_at_max_space_in_pool></merge_tree>
<macros><cluster>local</cluster><shard>1</shard><replica>1</replica></macros>
<remote_servers><local><shard><replica><host>{host}</host><port>{native}</port></replica></shard></local></remote_servers>
</clickhouse>"""


class Refused(Exception):
    """The server answered with an error."""


class Stopped(Exception):
    """The server does not answer."""


@dataclass(frozen=True)
class Address:
    native: int
    http: int
    taken: ClassVar[set[int]] = set()

    @classmethod
    def free(cls) -> Address:
        with socket.create_server((HOST, 0)) as first, socket.create_server((HOST, 0)) as second:
            ports = first.getsockname()[1], second.getsockname()[1]
        cls.taken.update(ports)
        return cls(*ports)

    def send(self, statement: str, data: bytes | None = None, **settings: Any) -> bytes:
        options = {"user": "inspector", "wait_end_of_query": 1, **settings, **({"query": statement} if data else {})}
        link = http.client.HTTPConnection(HOST, self.http, timeout=PATIENCE_SECONDS)
        try:
            link.request("POST", f"/?{urlencode(options)}", data or statement.encode(errors="replace"))
            reply = link.getresponse()
            body = reply.read()
        except (OSError, http.client.HTTPException) as error:
            raise Stopped from error
        finally:
            link.close()
        if reply.status != 200:
            raise Refused(body.decode(errors="replace"))
        return body

    def rows(self, query: str) -> list[list[Any]]:
        lines = self.send(f"{query} FORMAT JSONCompactEachRow").decode(errors="backslashreplace").split("\n")
        return [json.loads(line.replace("\\x", "\\u00"), strict=False) for line in lines if line]


class Server:
    def __init__(self) -> None:
        self.address = Address.free()
        self._start()

    def _start(self) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=JOB.folder / "servers"))
        (self._folder / "users.xml").write_text(USERS)
        (self._folder / "config.xml").write_text(CONFIG.format(host=HOST, **vars(self.address)))
        self._process = subprocess.Popen(
            # Run from its text, so that this package's modules do not shadow those of the standard library.
            [sys.executable, "-c", Path(__file__).with_name("engine.py").read_text()],
            cwd=self._folder,
            env=os.environ | {"TZ": JOB.server_zone, "TMPDIR": str(self._folder)},
        )
        while self._process.poll() is None:
            try:
                self.address.send("SELECT 1")
                return
            except Stopped:
                time.sleep(0.03)
        raise RuntimeError("the throwaway ClickHouse did not start")

    def restart(self) -> None:
        self.stop()
        self._start()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)
