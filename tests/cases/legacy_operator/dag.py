from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse_operator import ClickHouseOperator
from airflow_clickhouse_plugin.sensors.clickhouse_sql_sensor import ClickHouseSqlSensor

with DAG("legacy_operator", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    (
        ClickHouseOperator(task_id="see", database="staging", sql=("INSERT INTO sink VALUES (1, '{{ ds }}')", "SELECT * FROM sink"))
        >> ClickHouseOperator(task_id="see_count", sql="INSERT INTO sink VALUES", parameters=[(2, "row")])
        >> ClickHouseSqlSensor(task_id="wait", database="staging", sql="SELECT count() FROM sink", success=lambda count: count == 1, poke_interval=0.1, timeout=2)
    )
