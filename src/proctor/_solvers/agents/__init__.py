"""Agents: the built-in one, and anyone's behind the gateway."""
