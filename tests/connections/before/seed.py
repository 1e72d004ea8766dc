import json
import os

from airflow.models import Connection

EXTRA = {
    "settings": {"max_block_size": 4321},  # small blocks
    "secure": "false",
    "client_revision": 54460,
}

CONNECTIONS = [
    Connection(
        conn_id="python_fields",
        conn_type="generic",
        host="127.0.0.1",
        port=19000,
        login="airflow",
        password=os.environ["CH_PASSWORD"],
        schema="sales",
        extra=json.dumps(EXTRA),
    ),
    Connection(
        conn_id="python_uri",
        uri="generic://airflow:secret@127.0.0.1:19000/sales?settings=%7B%22max_block_size%22%3A4321%7D",
    ),
]
