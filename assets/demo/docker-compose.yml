services:
  airflow:
    build: .
    command: standalone
    network_mode: host
    env_file: airflow.env
    environment:
      AIRFLOW__CORE__LOAD_EXAMPLES: "false"
      # Orders and everything derived from them
      AIRFLOW_CONN_WAREHOUSE: clickhouse://default@127.0.0.1:9000/default?connect_timeout=5
    volumes:
      - ./dags:/opt/airflow/dags

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    ports:
      - "8123:8123"
      - "9000:9000"
    volumes:
      - ./ddl:/docker-entrypoint-initdb.d
