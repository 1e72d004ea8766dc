x-airflow: &airflow
  environment:
    # A mapping of variables
    AIRFLOW_CONN_COMPOSE_URI: clickhouse://airflow:${CH_PASSWORD}@127.0.0.1:18123/sales?__extra__=%7B%22session_settings%22%3A%7B%22max_block_size%22%3A4321%7D%7D
    AIRFLOW_CONN_COMPOSE_BLOCK: >-
      {"conn_type": "clickhouse", "host": "127.0.0.1", "port": ${CH_HTTP_PORT}, "login": "airflow",
      "password": "${CH_PASSWORD}", "schema": "sales",
      "extra": "{\"session_settings\": {\"max_block_size\": 4321}}"}
    AIRFLOW_CONN_ENV_JSON: ${AIRFLOW_CONN_ENV_JSON}
services:
  scheduler:
    <<: *airflow
  worker:
    environment:
      - AIRFLOW_CONN_COMPOSE_LIST={"conn_type":"clickhouse","host":"127.0.0.1","port":18123,"login":"airflow","password":"secret","schema":"sales","extra":{"session_settings":{"max_block_size":4321},"secure":false}}
  init:
    command: >
      bash -c "airflow connections add compose_command --conn-type clickhouse --conn-host 127.0.0.1 --conn-port 18123
      --conn-login airflow --conn-password secret --conn-schema sales
      --conn-extra '{\"session_settings\": {\"max_block_size\": 4321}}'"
  clickhouse:
    ports:
      - "19000:9000"
      - "18123:8123"
