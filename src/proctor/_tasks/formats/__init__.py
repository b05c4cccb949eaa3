"""YAML, JSON and Parquet files, as rows that know their place."""
