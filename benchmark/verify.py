"""Time `clickshift verify` on 500 DAG files beside Airflow loading the same two sides.

python3 benchmark/verify.py CLICKSHIFT AIRFLOW_PYTHON
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DAG = """\
from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

with DAG("sales_NUMBER"):
    clear = ClickHouseOperator(task_id="clear", database="staging", sql="TRUNCATE TABLE sales_NUMBER")
    copy = ClickHouseOperator(task_id="copy", sql="INSERT INTO sales_NUMBER SELECT * FROM raw WHERE day = '{{ ds }}'")
    merge = ClickHouseOperator(task_id="merge", sql="OPTIMIZE TABLE sales_NUMBER", settings={"max_threads": 2})
    clear >> copy >> merge
"""
LOAD = "import sys; from airflow.models.dagbag import DagBag; assert len(DagBag(sys.argv[1]).dags) == 500"


def timed(label: str, commands: list[list[str]], **options) -> None:
    def processor_time() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall, processor = time.perf_counter(), processor_time()
    for command in commands:
        subprocess.run(command, check=True, capture_output=True, **options)
    print(f"{label}: {time.perf_counter() - wall:.1f} s, {processor_time() - processor:.1f} s of processor time")


def main(clickshift: str, python: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        repository, before = Path(folder, "repository"), Path(folder, "before")
        before.mkdir()
        for number in range(500):
            (before / f"sales_{number}.py").write_text(DAG.replace("NUMBER", str(number)))
        shutil.copytree(before, repository / "dags")
        git = ["git", "-C", str(repository), "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
            subprocess.run(git + arguments, check=True)
        subprocess.run([clickshift, "apply", "--review", "--no-commit", repository], capture_output=True)

        airflow = {"AIRFLOW_HOME": folder, "AIRFLOW__CORE__LOAD_EXAMPLES": "false", "PYTHONPATH": f"{repository}/dags"}
        loads = [[python, "-B", "-c", LOAD, str(side)] for side in (before, repository / "dags")]
        timed("Airflow, one side after the other", loads, env=os.environ | airflow)
        timed("clickshift verify", [[clickshift, "verify", "--python", python, str(repository)]])


if __name__ == "__main__":
    main(*sys.argv[1:])
