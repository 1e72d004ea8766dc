from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from lib import ClickHouseHook, Table

with DAG("hook_in_dataclass", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        staged = Table(ClickHouseHook(), name="staging.events")
        return repr([staged.read(), staged.read(with_column_types=True, settings={"max_threads": 1})])

    see()
