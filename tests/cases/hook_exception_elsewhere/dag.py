from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from clickhouse_driver import errors
from lookup import count

with DAG("hook_exception_elsewhere", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        try:
            return count("missing")
        except errors.ServerException:
            return "no table"

    @task
    def see_wider():
        try:
            return count("missing")
        except (errors.ServerException, errors.NetworkError) as error:
            return error.code
        except Exception:
            return "other"

    see(), see_wider()
