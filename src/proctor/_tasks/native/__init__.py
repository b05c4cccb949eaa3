"""Suites in Proctor's own keys, and the files that they name."""
