SELECT '{{ ds }} 100%%' FORMAT CSV;
