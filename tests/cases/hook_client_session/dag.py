from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook

with DAG("hook_client_session", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        with ClickHouseHook().get_conn() as client:
            client.execute("CREATE TEMPORARY TABLE scratch (n UInt8, at DateTime)")
            client.execute("SET max_threads = 3")
            client.execute("INSERT INTO scratch VALUES", [(1, datetime(2024, 3, 1, 10))])
            client.execute(query="USE staging")
            client.execute("INSERT INTO sink SELECT n, toString(getSetting('max_threads')) FROM scratch WHERE at = %(at)s", params={"at": datetime(2024, 3, 1, 10)})
            return [list(row) for row in client.execute_iter("SELECT id, name FROM events ORDER BY id", settings={"max_block_size": 1})]

    see()
