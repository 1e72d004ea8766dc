from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from clickhouse_calls import insert_rows, iter_rows, run_sql

with DAG("hook_client_session", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        with ClickHouseHook().get_client() as client:
            client.command("CREATE TEMPORARY TABLE scratch (n UInt8, at DateTime)")
            client.command("SET max_threads = 3")
            insert_rows(client, "INSERT INTO scratch VALUES", [(1, datetime(2024, 3, 1, 10))])
            run_sql(client, sql="USE staging")
            client.command("INSERT INTO sink SELECT n, toString(getSetting('max_threads')) FROM scratch WHERE at = %(at)s", parameters={"at": datetime(2024, 3, 1, 10)})
            return [list(row) for row in iter_rows(client, "SELECT id, name FROM events ORDER BY id", settings={"max_block_size": 1})]

    see()
