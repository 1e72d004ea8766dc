"""Generated repositories. The same arguments always give the same files."""

import subprocess
from pathlib import Path

IMPORTS = """\
from datetime import datetime

from airflow import DAG
from airflow.operators.python import PythonOperator
"""

PLUGIN_IMPORTS = """\
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator
"""

TRANSFORM = '''

def clean_{n}(records, limit={n}):
    """Drops the records that a later one replaces."""
    latest = {{}}
    for record in records:
        if record["amount"] < limit and record["state"] != "void":
            latest[record["id"]] = record
    return sorted(latest.values(), key=lambda record: record["id"])
'''

HOOK = """

def count_{n}():
    hook = ClickHouseHook(clickhouse_conn_id="warehouse")
    hook.execute("OPTIMIZE TABLE orders_{n} FINAL")
    return hook.execute("SELECT count() FROM orders_{n}")
"""

DAG = """

with DAG("orders_{n}", start_date=datetime(2024, 1, 1), schedule="@daily") as dag:
    clean = PythonOperator(task_id="clean", python_callable=clean_{n}, op_args=[[]])
"""

OPERATOR = """\
    clean >> ClickHouseOperator(
        task_id="roll_up_{n}",
        clickhouse_conn_id="warehouse",
        database="sales",
        sql="INSERT INTO daily_{n} SELECT day, sum(amount) FROM orders_{n} GROUP BY day",
    )
"""


def dag_file(n, uses_plugin):
    transforms = "".join(TRANSFORM.format(n=n + extra) for extra in range(4))
    if not uses_plugin:
        return IMPORTS + transforms + DAG.format(n=n)
    return IMPORTS + PLUGIN_IMPORTS + transforms + (HOOK + DAG + OPERATOR).format(n=n)


def monorepo(files, one_in):
    """One file in `one_in` uses the plugin."""
    return {f"dags/team_{n // 100}/orders_{n}.py": dag_file(n, n % one_in == 0) for n in range(files)}


def uses_in_one_file(uses):
    return {"dags/orders.py": dag_file(0, True) + "".join(OPERATOR.format(n=n + 1) for n in range(uses))}


def import_chain(depth):
    """A hook that is built in one module and reaches its caller through `depth` others."""
    files = {f"dags/layer_{n + 1}.py": f"from layer_{n} import hook\n" for n in range(depth)}
    files["dags/layer_0.py"] = PLUGIN_IMPORTS + 'hook = ClickHouseHook(clickhouse_conn_id="warehouse")\n'
    files["dags/orders.py"] = f'from layer_{depth} import hook\n\nhook.execute("OPTIMIZE TABLE orders")\n'
    return files


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, stdout=subprocess.DEVNULL)


def commit_all(folder):
    """Makes `folder` a git repository whose one commit is tagged `start`."""
    git(folder, "init", "-q")
    for key, value in [("user.name", "benchmark"), ("user.email", "benchmark@example.com"), ("gc.auto", "0")]:
        git(folder, "config", key, value)
    git(folder, "add", "--all")
    git(folder, "commit", "-qm", "Start")
    git(folder, "tag", "start")
    git(folder, "gc", "-q")
    return folder


def write(folder, files):
    for path, text in {"requirements.txt": "apache-airflow==2.11.0\nairflow-clickhouse-plugin\n", **files}.items():
        Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, path).write_text(text)
    return commit_all(folder)
