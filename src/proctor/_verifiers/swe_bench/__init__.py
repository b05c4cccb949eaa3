"""SWE-bench's verdict: its ways to apply a patch, and its lists of tests."""
