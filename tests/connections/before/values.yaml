env:
  - name: AIRFLOW_CONN_HELM_ENV
    value: "generic://airflow:secret@127.0.0.1:19000/sales?settings=%7B%22max_block_size%22%3A4321%7D"
extraEnv: |
  - name: AIRFLOW_CONN_HELM_EXTRA
    value: '{"conn_type": "generic", "host": "127.0.0.1", "port": "19000", "login": "airflow", "password": "secret", "schema": "sales", "extra": {"settings": {"max_block_size": 4321}}}'
airflow:
  connections:
    - id: helm_chart
      type: generic
      host: 127.0.0.1
      port: 19000
      login: airflow
      password: secret
      schema: sales
      extra: |
        {
          "settings": {"max_block_size": 4321},
          "sync_request_timeout": 5
        }
