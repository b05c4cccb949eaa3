"""What is made of a stored run."""
