from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

with DAG("operator_readers", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    create = ClickHouseOperator(task_id="create", sql="CREATE TABLE made (n UInt8) ENGINE = Memory")
    fill = ClickHouseOperator(task_id="fill", sql=["INSERT INTO made VALUES (1)", "INSERT INTO made VALUES (2)"])
    typed = ClickHouseOperator(task_id="see_typed", sql="SELECT toFixedString('DE', 3), CAST((1, 'a'), 'Tuple(n Int8, s String)'), toString(max(at)), max(amount) FROM sales.orders")
    note = ClickHouseOperator(task_id="note", sql="INSERT INTO sink VALUES (1, '{{ ti.xcom_pull(task_ids=\"fill\") }}')")

    @task
    def see(ti=None):
        return repr(ti.xcom_pull(task_ids="create"))

    create >> fill >> typed >> note >> see()
