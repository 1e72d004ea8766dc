from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook
from clickhouse_driver.errors import ServerException

try:
    ClickHouseHook().execute("DROP TABLE t")
except ServerException as error:
    print(error.message)
