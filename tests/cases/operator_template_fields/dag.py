from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator
class Mine(ClickHouseOperator):
    template_fields = ClickHouseOperator.template_fields + ("note",)
    def __init__(self, note, **kw):
        super().__init__(**kw)
        self.note = note

with DAG("operator_template_fields", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    Mine(task_id="a", note="{{ ds }}", sql="INSERT INTO sink VALUES (1, '{{ ds }}')")
