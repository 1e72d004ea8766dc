x-airflow: &airflow
  environment:
    # A mapping of variables
    AIRFLOW_CONN_COMPOSE_URI: mysql://airflow:${CH_PASSWORD}@127.0.0.1:19000/sales?settings=%7B%22max_block_size%22%3A4321%7D
    AIRFLOW_CONN_COMPOSE_BLOCK: >-
      {"conn_type": "generic", "host": "127.0.0.1", "port": ${CH_PORT}, "login": "airflow",
      "password": "${CH_PASSWORD}", "schema": "sales",
      "extra": "{\"tcp_keepalive\": true, \"settings\": {\"max_block_size\": 4321}}"}
    AIRFLOW_CONN_ENV_JSON: ${AIRFLOW_CONN_ENV_JSON}
services:
  scheduler:
    <<: *airflow
  worker:
    environment:
      - AIRFLOW_CONN_COMPOSE_LIST={"conn_type":"generic","host":"127.0.0.1","port":19000,"login":"airflow","password":"secret","schema":"sales","extra":{"settings":{"max_block_size":4321},"secure":"false"}}
  init:
    command: >
      bash -c "airflow connections add compose_command --conn-type generic --conn-host 127.0.0.1 --conn-port 19000
      --conn-login airflow --conn-password secret --conn-schema sales
      --conn-extra '{\"settings\": {\"max_block_size\": 4321}, \"ciphers\": \"HIGH\"}'"
  clickhouse:
    ports:
      - "19000:9000"
      - "18123:8123"
