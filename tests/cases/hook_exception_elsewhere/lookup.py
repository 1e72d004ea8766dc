import airflow_clickhouse_plugin.hooks.clickhouse as plugin


def count(table) -> plugin.ExecuteReturnT:
    return plugin.ClickHouseHook(clickhouse_conn_id=plugin.default_conn_name).execute(f"SELECT count() FROM {table}")
