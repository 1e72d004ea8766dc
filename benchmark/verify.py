"""Time `clickshift verify` on the demo, and on ten copies of its DAGs.

python3 benchmark/verify.py CLICKSHIFT AIRFLOW_PYTHON
"""

import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def processor_time() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(clickshift: str, python: str, repository: Path, copies: int) -> None:
    subprocess.run([clickshift, "demo", "--into", repository], check=True, capture_output=True)
    for dag in list(repository.glob("dags/*.py")):
        for number in range(1, copies):
            renamed = re.sub(
                rf'(?:(?<=DAG\(")|(?<=^    ")|(?<=^def )|^){dag.stem}\b',
                rf"\g<0>_{number}",
                dag.read_text(),
                flags=re.M,
            )
            dag.with_stem(f"{dag.stem}_{number}").write_text(renamed)
    git = ["git", "-C", str(repository), "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in (["add", "-A"], ["commit", "--allow-empty", "-qm", "Copy the DAGs"]):
        subprocess.run(git + arguments, check=True)
    subprocess.run([clickshift, "apply", "--review", "--no-commit", repository], capture_output=True)

    wall, processor = time.perf_counter(), processor_time()
    report = subprocess.run([clickshift, "verify", "--python", python, repository], capture_output=True, text=True)
    print(f"{time.perf_counter() - wall:.1f} s, {processor_time() - processor:.1f} s of processor time")
    print("   ", (report.stdout or report.stderr).splitlines()[-1])


if __name__ == "__main__":
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            measure(sys.argv[1], sys.argv[2], Path(folder, "demo"), copies)
