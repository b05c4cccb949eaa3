"""Building and running an answer's program."""
