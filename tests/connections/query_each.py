"""Load every connection in the current folder as its own tool would, and query ClickHouse through the provider."""

import json
import os
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import yaml
from airflow.cli import cli_parser
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from airflow.utils.session import create_session


def airflow(*words):
    arguments = cli_parser.get_parser().parse_args(words)
    arguments.func(arguments)


def run_script(script):
    """Bash splits the words, and this process runs the commands, which spares a start of Airflow for each."""
    recorder = "airflow() { printf '%s\\0' \"$@\"; echo; }; export -f airflow\n"
    for line in subprocess.check_output(["bash", "-c", recorder + script], text=True).splitlines():
        airflow(*line.split("\0")[:-1])


def load_yaml(path):
    return yaml.safe_load(Path(path).read_text())


def set_variables(pairs):
    os.environ.update((name, os.path.expandvars(value)) for name, value in pairs)


set_variables(shlex.split(line, comments=True)[-1].split("=", 1) for line in Path(".env").read_text().splitlines()[1:])

compose = load_yaml("compose.yaml")["services"]
set_variables(compose["scheduler"]["environment"].items())
set_variables(item.split("=", 1) for item in compose["worker"]["environment"])
run_script(compose["init"]["command"])

image = Path("Dockerfile").read_text().replace("\\\n", "").split("ENV")[1]
set_variables(word.split("=", 1) for word in shlex.split(image))

values = load_yaml("values.yaml")
set_variables((item["name"], item["value"]) for item in values["env"] + yaml.safe_load(values["extraEnv"]))
for item in values["airflow"]["connections"]:
    airflow("connections", "add", item.pop("id"), *(f"--conn-{key}={value}" for key, value in item.items()))

run_script(Path("setup.sh").read_text())

for export in ("connections.json", "connections.yaml", "connections.env"):
    airflow("connections", "import", export)

for item in load_yaml("airflow_settings.yaml")["airflow"]["connections"]:
    conn_id = item.pop("conn_id")
    texts = {key: json.dumps(value) if isinstance(value, dict) else value for key, value in item.items() if value}
    airflow("connections", "add", conn_id, *(f"--{key.replace('_', '-')}={value}" for key, value in texts.items()))

with create_session() as session:
    session.add_all(runpy.run_path("seed.py")["CONNECTIONS"])

QUERY = "SELECT concat(currentUser(), ' ', currentDatabase(), ' ', toString(getSetting('max_block_size')))"
seen = {}
for conn_id in sys.argv[2:]:
    hook = ClickHouseHook.get_connection(conn_id).get_hook()
    seen[conn_id] = f"{type(hook).__module__} {hook.get_first(QUERY)[0]}"
Path(sys.argv[1]).write_text(json.dumps(seen))
