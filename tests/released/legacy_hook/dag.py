from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from clickhouse_calls import first_row, insert_rows, query_frame, run_sql

with DAG("legacy_hook", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        hook = ClickHouseHook("clickhouse_default", database="staging")
        hook.run("INSERT INTO sink VALUES (1, %(name)s)", parameters={"name": "bound"})
        return repr([
            insert_rows(hook, "INSERT INTO sink VALUES", rows=[{"id": 2, "name": "row"}]),
            run_sql(hook, ["SET max_threads = 2", "SELECT id FROM events ORDER BY id"], with_column_types=True),
            hook.get_records(sql="SELECT count() FROM events"),
            first_row(hook, "SELECT name FROM events WHERE id = %(id)s", {"id": 8}),
            first_row(hook, "SELECT name FROM events WHERE 0"),
            query_frame(hook, "SELECT id + 1, name FROM events ORDER BY id").to_json(),
        ])

    see()
