airflow:
  connections:
    - conn_id: astro_fields
      conn_type: clickhouse
      conn_host: 127.0.0.1
      conn_schema: sales
      conn_login: airflow
      conn_password: secret
      conn_port: 18123
      conn_extra:
        session_settings:
          max_block_size: 4321
    - conn_id: astro_uri
      conn_type:
      conn_uri: clickhouse://airflow:secret@127.0.0.1:18123/sales?__extra__=%7B%22session_settings%22%3A%7B%22max_block_size%22%3A4321%7D%7D
