from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook

with DAG("hook_driver_arguments", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        hook = ClickHouseHook()
        wanted = [{"name": "wanted", "structure": [("id", "UInt32")], "data": [{"id": 1}, {"id": 2}]}]
        hook.execute("INSERT INTO sink VALUES", [[1, 2], ["a", "b"]], columnar=True, types_check=True)
        return repr([
            hook.execute("SELECT id, name FROM events WHERE 0", None, True),
            hook.execute("SELECT id, name FROM events ORDER BY id", columnar=True),
            hook.execute("SELECT name FROM events WHERE id IN wanted ORDER BY id", external_tables=wanted),
            hook.execute(sql="SELECT queryID()", query_id="named", settings={"no_such": 1, "insert_block_size": 9}),
            hook.execute("DROP TABLE IF EXISTS missing"),
            hook.execute([]),
            hook.execute(f"SELECT {number}" for number in (1, 2)),
            hook.execute(["USE staging", "SELECT max(id) FROM events"]),
        ])

    see()
