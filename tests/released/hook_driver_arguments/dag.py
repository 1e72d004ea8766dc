from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from clickhouse_calls import external_tables, insert_rows, run_sql

with DAG("hook_driver_arguments", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        hook = ClickHouseHook()
        wanted = [{"name": "wanted", "structure": [("id", "UInt32")], "data": [{"id": 1}, {"id": 2}]}]
        insert_rows(hook, "INSERT INTO sink VALUES", [[1, 2], ["a", "b"]], columnar=True)
        return repr([
            run_sql(hook, "SELECT id, name FROM events WHERE 0", None, with_column_types=True),
            run_sql(hook, "SELECT id, name FROM events ORDER BY id", columnar=True),
            run_sql(hook, "SELECT name FROM events WHERE id IN wanted ORDER BY id", external_data=external_tables(wanted)),
            run_sql(hook, sql="SELECT queryID()", query_id="named", settings={"no_such": 1, "insert_block_size": 9}),
            run_sql(hook, "DROP TABLE IF EXISTS missing"),
            run_sql(hook, []),
            run_sql(hook, (f"SELECT {number}" for number in (1, 2))),
            run_sql(hook, ["USE staging", "SELECT max(id) FROM events"]),
        ])

    see()
