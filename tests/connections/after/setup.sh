#!/bin/bash
set -e
airflow connections add 'script_flags' \
    --conn-type=clickhouse \
    --conn-host 127.0.0.1 \
    --conn-port 18123 \
    --conn-login airflow --conn-password "$CH_PASSWORD" \
    --conn-schema sales \
    --conn-extra '{"session_settings": {"max_block_size": 4321}, "compress": true}'
airflow connections add --conn-uri "clickhouse://airflow:$CH_PASSWORD@127.0.0.1:18123/sales?__extra__=%7B%22session_settings%22%3A%7B%22max_block_size%22%3A4321%7D%7D" script_uri
airflow connections add script_json --conn-json "{\"conn_type\": \"clickhouse\", \"host\": \"127.0.0.1\", \"port\": 18123, \"login\": \"airflow\", \"password\": \"$CH_PASSWORD\", \"schema\": \"sales\", \"extra\": {\"session_settings\": {\"max_block_size\": 4321}}}"
airflow connections add notes --conn-type sqlite --conn-host /tmp/notes.db
