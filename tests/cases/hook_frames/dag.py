from datetime import datetime

from airflow import DAG
from airflow.decorators import task
import pandas
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook

with DAG("hook_frames", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        client = ClickHouseHook().get_conn()
        frame = pandas.DataFrame({"name": ["a", "b"], "id": [1, 2]})
        count = client.insert_dataframe("INSERT INTO sink VALUES", frame, settings={"use_numpy": True})
        return count, client.query_dataframe("SELECT max(id), min(name) FROM sink").to_json()

    see()
