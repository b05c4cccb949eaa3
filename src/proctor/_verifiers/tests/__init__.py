"""Test code that follows a solution."""
