from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from clickhouse_calls import insert_rows

with DAG("token_count", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        hook = ClickHouseHook()
        hook.run("CREATE TABLE a (id UInt32) ENGINE = MergeTree ORDER BY id SETTINGS non_replicated_deduplication_window = 100")
        sent = insert_rows(hook, "INSERT INTO a VALUES", [(1,), (2,)], settings={"insert_deduplication_token": "t", "insert_block_size": 1})
        return f"sent {sent}, stored {hook.get_records('SELECT count() FROM a')[0][0]}"

    see()
