"""Python's tests."""
