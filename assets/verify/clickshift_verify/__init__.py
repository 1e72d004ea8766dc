"""The half of `clickshift verify` that runs in the user's Airflow environment. It observes; the caller compares."""
