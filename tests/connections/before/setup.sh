#!/bin/bash
set -e
airflow connections add 'script_flags' \
    --conn-type=generic \
    --conn-host 127.0.0.1 \
    --conn-port 19000 \
    --conn-login airflow --conn-password "$CH_PASSWORD" \
    --conn-schema sales \
    --conn-extra '{"settings": {"max_block_size": 4321}, "compression": true}'
airflow connections add --conn-uri "generic://airflow:$CH_PASSWORD@127.0.0.1:19000/sales?settings=%7B%22max_block_size%22%3A4321%7D" script_uri
airflow connections add script_json --conn-json "{\"conn_type\": \"generic\", \"host\": \"127.0.0.1\", \"port\": 19000, \"login\": \"airflow\", \"password\": \"$CH_PASSWORD\", \"schema\": \"sales\", \"extra\": {\"settings\": {\"max_block_size\": 4321}}}"
airflow connections add notes --conn-type sqlite --conn-host /tmp/notes.db
