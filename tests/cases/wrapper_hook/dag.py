from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse_dbapi import ClickHouseDbApiHook

with DAG("wrapper_hook", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        hook = ClickHouseDbApiHook("warehouse")
        hook.run("INSERT INTO sink VALUES (1, '100%%')")
        hook.run("INSERT INTO sink VALUES (2, %(name)s)", autocommit=True, parameters={"name": "bound"})
        return repr([hook.get_records("SELECT amount, tags FROM orders ORDER BY id"), hook.get_first("SELECT count() FROM sink")])

    see()
