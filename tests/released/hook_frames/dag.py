from datetime import datetime

from airflow import DAG
from airflow.decorators import task
import pandas
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from clickhouse_calls import insert_frame, query_frame

with DAG("hook_frames", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        client = ClickHouseHook().get_client()
        frame = pandas.DataFrame({"name": ["a", "b"], "id": [1, 2]})
        count = insert_frame(client, "INSERT INTO sink VALUES", frame, settings={"use_numpy": True})
        return count, query_frame(client, "SELECT max(id), min(name) FROM sink", replace_nonwords=True).to_json()

    see()
