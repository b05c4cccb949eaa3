"""Tasks and samples: reading them, and what they ask and check."""
