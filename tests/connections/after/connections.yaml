export_yaml:
  conn_type: clickhouse  # no type of its own
  host: 127.0.0.1
  port: 18123
  login: "airflow"
  password: "secret"
  schema: "sales"
  extra_dejson:
    # for the firewall
    session_settings:
      max_block_size: 4321
