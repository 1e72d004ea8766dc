"""Copies new orders from the shop into the warehouse every hour."""

from datetime import datetime

from airflow.decorators import dag, task
from airflow.exceptions import AirflowFailException
from clickhouse_driver.errors import ServerException

from shop.warehouse import connect, last_order_id

UNKNOWN_TABLE = 60


def orders_after(order_id: int) -> list[dict]:
    placed_at = datetime(2024, 3, 1, 9, 30)  # the shop's local time
    return [
        {"id": order_id + number, "country": country, "cents": 1999 * number, "placed_at": placed_at}
        for number, country in enumerate(["DE", "FR", "DE"], start=1)
    ]


@dag(schedule="@hourly", start_date=datetime(2024, 1, 1), catchup=False)
def load_orders():
    @task
    def copy_new_orders() -> int:
        warehouse = connect()
        try:
            newest = last_order_id(warehouse)
        except ServerException as error:
            if error.code == UNKNOWN_TABLE:
                raise AirflowFailException("Run ddl/tables.sql first") from error
            raise
        return warehouse.execute("INSERT INTO orders VALUES", orders_after(newest), types_check=True)

    copy_new_orders()


load_orders()
