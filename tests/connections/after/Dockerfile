FROM apache/airflow:2.11.2
ENV TZ=UTC \
    AIRFLOW_CONN_IMAGE="clickhouse://airflow:secret@127.0.0.1:18123/sales?__extra__=%7B%22verify%22%3Atrue%2C%22session_settings%22%3A%7B%22max_block_size%22%3A4321%7D%7D"
