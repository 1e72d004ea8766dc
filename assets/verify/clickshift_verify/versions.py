"""Where Airflow 2 and Airflow 3 keep the same things."""

from __future__ import annotations

import importlib
from typing import Any

import airflow

IS_AIRFLOW_2 = airflow.__version__.startswith("2.")


def module(in_airflow_2: str, in_airflow_3: str) -> Any:
    return importlib.import_module(in_airflow_2 if IS_AIRFLOW_2 else in_airflow_3)
