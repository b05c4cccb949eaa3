"""Other people's evaluators."""
