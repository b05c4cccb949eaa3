"""Ways to get an answer from a model, each as plain sequential code."""
