from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook

with DAG("hook_comments", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        hook = ClickHouseHook()
        hook.execute("-- above\nCREATE TABLE made (n UInt8) ENGINE = Memory; -- closing")
        hook.execute(["/* above */ SET max_threads = 3;", "INSERT INTO made SELECT getSetting('max_threads');\n"])
        hook.execute("WITH 4 AS four INSERT INTO made SELECT four")
        hook.execute("CREATE TABLE other (n UInt8) ENGINE = Memory")
        hook.execute("EXCHANGE TABLES made AND other")
        return repr([hook.execute("SELECT count() FROM other; -- closing"), hook.execute("DESCRIBE other"), hook.execute("SHOW TABLES FROM staging")])

    see()
