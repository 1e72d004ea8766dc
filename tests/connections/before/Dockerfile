FROM apache/airflow:2.11.2
ENV TZ=UTC \
    AIRFLOW_CONN_IMAGE="generic://airflow:secret@127.0.0.1:19000/sales?verify=false&settings=%7B%22max_block_size%22%3A4321%7D"
