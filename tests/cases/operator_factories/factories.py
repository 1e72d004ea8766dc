from functools import partial

from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator as Operator

DEFAULTS = {"clickhouse_conn_id": "warehouse", "split_statements": True}

warehouse_step = partial(Operator, database="default")


def step(task_id, number):
    return Operator(task_id=task_id, sql=f"INSERT INTO sink VALUES ({number}, 'a;b')")


def staging_step(task_id, number, **kwargs):
    return Operator(task_id=task_id, database="staging", sql=f"INSERT INTO sink VALUES ({number}, 'staged')", **kwargs)
