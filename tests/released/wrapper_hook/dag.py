from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from clickhouse_calls import run_sql

with DAG("wrapper_hook", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        hook = ClickHouseHook("warehouse")
        hook.get_client().command("INSERT INTO sink VALUES (1, '100%%')")
        hook.run("INSERT INTO sink VALUES (2, %(name)s)", autocommit=True, parameters={"name": "bound"})
        return repr([run_sql(hook, "SELECT amount, tags FROM orders ORDER BY id"), hook.get_first("SELECT count() FROM sink")])

    see()
