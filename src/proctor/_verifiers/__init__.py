"""One verifier for each kind of check."""
