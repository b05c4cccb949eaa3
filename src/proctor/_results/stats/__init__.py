"""Estimates, intervals and tests. The task is the unit: its samples are not independent."""
