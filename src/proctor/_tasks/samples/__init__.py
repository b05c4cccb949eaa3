"""Outputs that were made elsewhere."""
