env:
  - name: AIRFLOW_CONN_HELM_ENV
    value: "clickhouse://airflow:secret@127.0.0.1:18123/sales?__extra__=%7B%22session_settings%22%3A%7B%22max_block_size%22%3A4321%7D%7D"
extraEnv: |
  - name: AIRFLOW_CONN_HELM_EXTRA
    value: '{"conn_type": "clickhouse", "host": "127.0.0.1", "port": "18123", "login": "airflow", "password": "secret", "schema": "sales", "extra": {"session_settings": {"max_block_size": 4321}}}'
airflow:
  connections:
    - id: helm_chart
      type: clickhouse
      host: 127.0.0.1
      port: 18123
      login: airflow
      password: secret
      schema: sales
      extra: |
        {
          "session_settings": {"max_block_size": 4321}
        }
