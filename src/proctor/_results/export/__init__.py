"""Samples in other tools' formats."""
