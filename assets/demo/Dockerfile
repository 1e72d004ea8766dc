FROM apache/airflow:2.11.2
COPY requirements.txt /
RUN pip install --no-cache-dir "apache-airflow==2.11.2" -r /requirements.txt
