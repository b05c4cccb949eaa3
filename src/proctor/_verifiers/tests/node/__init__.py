"""Running JavaScript tests on a solution."""
