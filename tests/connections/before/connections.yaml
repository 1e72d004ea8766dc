export_yaml:
  conn_type: generic  # no type of its own
  host: 127.0.0.1
  port: 19000
  extra_dejson:
    user: airflow
    password: secret
    database: sales
    tcp_keepalive: true  # for the firewall
    settings:
      use_numpy: false
      max_block_size: 4321
