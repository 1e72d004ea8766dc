"""A small production on this machine: ClickHouse on its default ports, and an Airflow whose scheduler runs."""

import ctypes
import json
import os
import random
import shlex
import signal
import socket
import sqlite3
import subprocess
import time
import urllib.request
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime, timezone
from pathlib import Path

from servers import SERVICES, airflow_python, airflow_variables, free_ports

PATIENCE = 600
PLUGIN_MODULES = ["airflow_clickhouse_plugin", "clickhouse_driver", "pytz"]
# Tasks are forked from the scheduler, so what it has imported costs them no time.
SCHEDULER = (
    "import pandas, clickhouse_connect, airflow.decorators, airflow.providers.common.sql.operators.sql, "
    "airflow.providers.clickhousedb.hooks.clickhouse; from airflow.__main__ import main; main()"
)
SETTINGS = {
    "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
    "AIRFLOW__CORE__PARALLELISM": "2",
    "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
    "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": str(PATIENCE),
    "AIRFLOW__SCHEDULER__SCHEDULER_HEARTBEAT_SEC": "1",
    "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.2",
}
SETTINGS_BY_VERSION = {
    "2": {
        # Forking each task is several times faster than the executor that SQLite comes with.
        "_AIRFLOW__SKIP_DATABASE_EXECUTOR_COMPATIBILITY_CHECK": "1",
        "AIRFLOW__API__AUTH_BACKENDS": "airflow.api.auth.backend.basic_auth",
        "AIRFLOW__CORE__DAG_FILE_PROCESSOR_TIMEOUT": str(PATIENCE),
        "AIRFLOW__SCHEDULER__MIN_FILE_PROCESS_INTERVAL": "5",
    },
    "3": {
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": "admin:admin",
        "AIRFLOW__DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": str(PATIENCE),
        "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "5",
        "AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT": str(PATIENCE),
    },
}


class Production:
    """The provider is always installed. The plugin is there while the deployed requirements name it."""

    def __init__(self, version: str, home: Path) -> None:
        self.version, self.home, self.host = version, home, own_loopback_address()
        self.dags, self.packages = home / "dags", home / "packages"
        self.with_plugin = next(Path(airflow_python(version)).parents[1].glob("lib/*/site-packages"))
        programs = Path(airflow_python(version, "migrated")).parent
        self.port = free_ports()[0]
        self.url = f"http://127.0.0.1:{self.port}"
        self.deployed: dict[str, str] = {}
        self.servers: dict[str, subprocess.Popen] = {}
        self.variables = os.environ | airflow_variables(str(home)) | SETTINGS | SETTINGS_BY_VERSION[version]
        self.variables |= {
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{home}/airflow.db?timeout={PATIENCE}",
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "PATH": f"{programs}:{os.environ['PATH']}",
            "PYTHONPATH": str(self.packages),
            # Compiling Airflow for each command and task would take most of the time.
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(home / "bytecode"),
            "TMPDIR": str(home),
            "no_proxy": f"localhost,127.0.0.1,{self.host}",
        }
        self.dags.mkdir()
        self.packages.mkdir()

    def start(self, schema: str, connection_id: str, connection: dict[str, object]) -> None:
        self.spawn("clickhouse", f"{SERVICES}/clickhouse-server 9000 8123 {self.host}", os.environ["PATH"])
        self.airflow("db", "migrate")
        self.select("PRAGMA journal_mode = WAL")  # several processes write at once
        self.set_connection(connection_id, connection)
        self.wait_for("ClickHouse", lambda: answers(f"http://{self.host}:8123/ping"))
        self.clickhouse(schema)
        if self.version == "2":
            self.airflow(*"users create -u admin -p letmein -r Admin -f a -l a -e a@example.com".split())
            self.spawn(
                "api", f"gunicorn --timeout {PATIENCE} --bind 127.0.0.1:{self.port} airflow.www.app:cached_app()"
            )
        else:
            (self.home / "simple_auth_manager_passwords.json.generated").write_text('{"admin": "letmein"}')
            self.spawn("api", f"airflow api-server --host 127.0.0.1 --port {self.port}")
            self.spawn("dag-processor", "airflow dag-processor")
        self.wait_for("the API", lambda: answers(f"{self.url}/api/v{int(self.version) - 1}/version"))
        self.spawn("scheduler", f"python -c '{SCHEDULER}' scheduler --skip-serve-logs")

    def spawn(self, name: str, command: str, path: str | None = None) -> None:
        variables = self.variables | ({"PATH": path} if path else {})
        with open(self.home / f"{name}.out", "w") as log:
            self.servers[name] = subprocess.Popen(shlex.split(command), env=variables, stdout=log, stderr=log)

    def airflow(self, *words: str) -> None:
        done = subprocess.run(["airflow", *words], env=self.variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def clickhouse(self, sql: str) -> str:
        return DIRECT.open(f"http://{self.host}:8123/", sql.encode(), PATIENCE).read().decode().strip()

    def select(self, sql: str, *values: object) -> list[tuple]:
        with closing(sqlite3.connect(self.home / "airflow.db", PATIENCE)) as database, database:
            return database.execute(sql, values).fetchall()

    def set_connection(self, id: str, fields: dict[str, object]) -> None:
        """In one statement, since tasks may be running."""
        row = fields | {"conn_id": id, "extra": json.dumps(fields["extra"])}
        row |= {"is_encrypted": False, "is_extra_encrypted": False}
        self.select(f"REPLACE INTO connection ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values())

    def connections(self) -> list[tuple]:
        return self.select(
            "SELECT conn_id, conn_type, host, port, login, password, schema, json(extra) FROM connection"
        )

    def deploy(self, files: dict[str, str]) -> None:
        """New files first, and each in one rename. What is no longer among them stays until `tidy`."""
        self.deployed = {path.removeprefix("dags/"): text for path, text in files.items() if path.startswith("dags/")}
        for module in PLUGIN_MODULES:
            if "airflow-clickhouse-plugin" not in files["requirements.txt"]:
                (self.packages / module).unlink(missing_ok=True)
            elif not (self.packages / module).exists():
                (self.packages / module).symlink_to(self.with_plugin / module)
        for name in sorted(self.deployed, key=lambda name: (self.dags / name).exists()):
            (self.home / "upload").write_text(self.deployed[name])
            (self.home / "upload").replace(self.dags / name)

    def state(self) -> object:
        """All that a step may change."""
        paused = self.select("SELECT is_paused FROM dag")
        return self.deployed, sorted(self.packages.iterdir()), self.connections(), paused

    def tidy(self) -> None:
        for file in self.dags.glob("*.py"):
            if file.name not in self.deployed:
                file.unlink()

    def count_tasks(self, *states: str) -> int:
        marks = ", ".join("?" * len(states))
        return self.select(f"SELECT count(*) FROM task_instance WHERE state IN ({marks})", *states)[0][0]

    def count_failures(self) -> int:
        return self.count_tasks("failed", "upstream_failed", "up_for_retry")

    def let_tasks_run(self, since: str) -> None:
        """Until the tasks from before that time are over and, unless the DAG is paused, each has run after it."""
        lagging = "SELECT 1 FROM task_instance GROUP BY task_id HAVING total(state = 'success' AND queued_dttm > ?) = 0"
        earlier = "SELECT 1 FROM task_instance WHERE state IN ('queued', 'running') AND queued_dttm <= ?"

        def have_run() -> bool:
            assert self.count_failures() == 0, "a task failed:\n" + self.errors()
            if self.select("SELECT 1 FROM dag WHERE is_paused"):
                # The scheduler may have been about to queue a task, until its next heartbeat.
                has_noticed = self.select(
                    "SELECT 1 FROM job WHERE job_type = 'SchedulerJob' AND latest_heartbeat > ?", since
                )
                return bool(has_noticed) and self.count_tasks("queued", "running") == 0
            return self.count_tasks("success") > 0 and not self.select(f"{lagging} UNION {earlier}", since, since)

        self.wait_for("a run of each task", have_run)

    def wait_for(self, what: str, has_come: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not has_come():
            for name, server in self.servers.items():
                assert server.poll() is None, f"{name} stopped:\n{(self.home / f'{name}.out').read_text()[-4000:]}"
            assert time.monotonic() < deadline, f"{what} did not come:\n{self.errors()}"
            time.sleep(0.1)

    def errors(self) -> str:
        logs = [log.read_text() for log in [*self.home.glob("logs/dag_id=*/**/*.log"), *self.home.glob("*.out")]]
        return "\n".join(log[-3000:] for log in logs if "Traceback" in log or "error_detail" in log)


DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def now() -> str:
    """As Airflow's database writes it."""
    return datetime.now(timezone.utc).strftime("%Y-%m-%d %H:%M:%S.%f")


def answers(url: str) -> bool:
    with suppress(OSError), DIRECT.open(url, timeout=PATIENCE):
        return True
    return False


def own_loopback_address() -> str:
    """One on which nothing has ClickHouse's default ports, so that no other server can be reached by mistake."""
    host = f"127.{random.randint(1, 254)}.{random.randint(0, 255)}.{random.randint(2, 254)}"
    for port in (9000, 8123):
        socket.create_server((host, port)).close()
    return host


def adopt_orphans() -> None:
    """Airflow's tasks leave their process group, so they are found as children of this process instead."""
    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)


def end_children() -> None:
    while children := [pid for pid, parent in parents().items() if parent == os.getpid()]:
        for pid in children:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def parents() -> dict[int, int]:
    found = {}
    for stat in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found[int(stat.name)] = int((stat / "stat").read_text().rpartition(")")[2].split()[1])
    return found
