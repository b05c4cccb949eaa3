"""A run's life: asking the model, handing replies to a grader, storing both, resuming."""
