from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator


class Staged(ClickHouseOperator):
    def __init__(self, **kwargs):
        kwargs.setdefault("database", "staging")
        super().__init__(**kwargs)


def write(number, **kwargs):
    if number > 3:
        kwargs["clickhouse_conn_id"] = "warehouse"
    return ClickHouseOperator(task_id=f"write_{number}", sql=f"INSERT INTO sink VALUES ({number}, 'c')", **kwargs)


with DAG("operator_setdefault", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    Staged(task_id="by_default", sql="INSERT INTO sink VALUES (1, 'a')")
    Staged(task_id="by_name", sql="INSERT INTO sink VALUES (2, 'b')", database="sales")
    write(3, database="staging")
    write(4)
