from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.operators.python import PythonOperator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from store import *
import store.loader

with DAG("hook_carried", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    PythonOperator(task_id="by_op_kwargs", python_callable=write, op_kwargs={"hook": SHARED, "number": 1})

    @task
    def see():
        partial(write, SHARED)(2)
        with ThreadPoolExecutor() as pool:
            pool.submit(write, SHARED, number=3).result()
        hook, client = both()
        client.execute("INSERT INTO staging.sink VALUES (4, 'client')")
        return store.loader.Loader(hook).load([(5, "self")])

    see()
