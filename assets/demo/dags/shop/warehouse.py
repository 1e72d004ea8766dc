"""The connection and the queries that several DAGs share."""

from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook

CONN_ID = "warehouse"


def connect() -> ClickHouseHook:
    return ClickHouseHook(clickhouse_conn_id=CONN_ID, database="shop")


def last_order_id(hook: ClickHouseHook) -> int:
    return hook.execute("SELECT max(id) FROM orders")[0][0]
