- id: clickshift
  name: clickshift check
  description: Fails while anything depends on airflow-clickhouse-plugin.
  language: rust
  entry: clickshift check
  # A use can span files, so the whole repository is scanned.
  pass_filenames: false
