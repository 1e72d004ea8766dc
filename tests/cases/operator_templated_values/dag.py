from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator


class Load(ClickHouseOperator):
    template_fields = (*ClickHouseOperator.template_fields, "source")

    def __init__(self, source, **kwargs):
        super().__init__(**kwargs)
        self.source = source


with DAG(
    "operator_templated_values", start_date=datetime(2024, 1, 1), schedule=None, render_template_as_native_obj=True
) as dag:
    Load(task_id="load", source="orders/{{ ds }}.json", sql="INSERT INTO sink VALUES (1, 'a')")
    ClickHouseOperator(task_id="see_sum", sql="SELECT %(n)s + 1", parameters="{{ dict(n=2) }}")
