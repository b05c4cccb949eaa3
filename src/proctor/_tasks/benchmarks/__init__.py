"""Public benchmarks and data sets, one file each."""
