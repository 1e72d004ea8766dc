airflow:
  connections:
    - conn_id: astro_fields
      conn_type: generic
      conn_host: 127.0.0.1
      conn_schema: sales
      conn_login: airflow
      conn_password: secret
      conn_port: 19000
      conn_extra:
        settings:
          max_block_size: 4321
    - conn_id: astro_uri
      conn_type:
      conn_uri: generic://airflow:secret@127.0.0.1:19000/sales?settings=%7B%22max_block_size%22%3A4321%7D
