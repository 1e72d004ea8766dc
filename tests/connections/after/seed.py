import json
import os

from airflow.models import Connection

EXTRA = {
    "session_settings": {"max_block_size": 4321},  # small blocks
    "secure": False,
}

CONNECTIONS = [
    Connection(
        conn_id="python_fields",
        conn_type="clickhouse",
        host="127.0.0.1",
        port=18123,
        login="airflow",
        password=os.environ["CH_PASSWORD"],
        schema="sales",
        extra=json.dumps(EXTRA),
    ),
    Connection(
        conn_id="python_uri",
        uri="clickhouse://airflow:secret@127.0.0.1:18123/sales?__extra__=%7B%22session_settings%22%3A%7B%22max_block_size%22%3A4321%7D%7D",
    ),
]
