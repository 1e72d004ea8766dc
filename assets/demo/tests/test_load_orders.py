from unittest.mock import patch

import pytest
from airflow.exceptions import AirflowFailException
from clickhouse_driver.errors import ServerException

import load_orders
from shop import warehouse


@pytest.fixture
def hook_class():
    with patch("shop.warehouse.ClickHouseHook", autospec=True) as hook_class:
        yield hook_class


def copy_new_orders():
    return load_orders.load_orders().get_task("copy_new_orders").python_callable()


def test_the_warehouse_is_the_shops_database(hook_class):
    warehouse.connect()
    hook_class.assert_called_once_with(clickhouse_conn_id="warehouse", database="shop")


def test_the_last_order_is_the_highest_id(hook_class):
    hook_class.return_value.execute.return_value = [(41,)]
    assert warehouse.last_order_id(warehouse.connect()) == 41


def test_only_newer_orders_are_copied(hook_class):
    execute = hook_class.return_value.execute
    execute.side_effect = [[(41,)], 3]
    assert copy_new_orders() == 3
    assert [order["id"] for order in execute.call_args.args[1]] == [42, 43, 44]


def test_a_missing_table_is_not_retried(hook_class):
    hook_class.return_value.execute.side_effect = ServerException("no such table", code=60)
    with pytest.raises(AirflowFailException):
        copy_new_orders()
