from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook

from .table import Table

__all__ = ["ClickHouseHook", "Table"]
