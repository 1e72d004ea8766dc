from datetime import datetime

from airflow import DAG
from factories import DEFAULTS, staging_step, step, warehouse_step

with DAG("operator_factories", start_date=datetime(2024, 1, 1), schedule=None, default_args=DEFAULTS | {"retries": 0}) as dag:
    step("plain", 1)
    staging_step("forwarded", 2, settings={"max_threads": 1}, retries=0)
    staging_step("bare", 3)
    warehouse_step(task_id="curried", sql="INSERT INTO sink VALUES (4, 'curried')")
