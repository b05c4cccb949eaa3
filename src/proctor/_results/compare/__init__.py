"""Runs against each other, and gates."""
