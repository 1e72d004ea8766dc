from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse_hook import ClickHouseHook

with DAG("legacy_hook", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        hook = ClickHouseHook("clickhouse_default", "staging")
        hook.run("INSERT INTO sink VALUES (1, %(name)s)", {"name": "bound"})
        return repr([
            hook.run("INSERT INTO sink VALUES", parameters=[{"id": 2, "name": "row"}], types_check=True),
            hook.run(["SET max_threads = 2", "SELECT id FROM events ORDER BY id"], with_column_types=True),
            hook.get_records(sql="SELECT count() FROM events"),
            hook.get_first("SELECT name FROM events WHERE id = %(id)s", {"id": 8}),
            hook.get_first("SELECT name FROM events WHERE 0"),
            hook.get_pandas_df("SELECT id + 1, name FROM events ORDER BY id").to_json(),
        ])

    see()
