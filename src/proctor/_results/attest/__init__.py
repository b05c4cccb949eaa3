"""What vouches for a run: its envelope, the signature, and the audit of both."""
