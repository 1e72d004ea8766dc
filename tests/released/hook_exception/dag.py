from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from clickhouse_connect.driver.exceptions import DatabaseError

with DAG("hook_exception", start_date=datetime(2024, 1, 1), schedule=None) as dag:

    @task
    def see():
        try:
            ClickHouseHook().run("SELECT * FROM missing")
        except DatabaseError as error:
            if error.code is None:  # not from the server
                raise
            return error.code

    see()
