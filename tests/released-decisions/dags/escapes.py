import library
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook

hook = ClickHouseHook()
library.load(hook)
