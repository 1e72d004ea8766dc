from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook

with DAG("hook_percent", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        hook = ClickHouseHook()
        values = ", ".join(f"({number}, '{name}')" for number, name in enumerate("5% 6%%".split()))
        hook.execute("INSERT INTO sink VALUES" + values)
        hook.execute("INSERT INTO sink VALUES (2, 'absent %%')")
        hook.execute("INSERT INTO sink VALUES (3, 'empty %%')", {})
        hook.execute("INSERT INTO sink VALUES (4, lower(%(name)s)), (5, 'filled %%')", {"name": "LOW%%"})
        hook.execute("INSERT INTO sink VALUES (6, 'none %%')", None)
        return hook.execute("SELECT length('%%')"), hook.execute("SELECT length('%%')", {})

    see()
