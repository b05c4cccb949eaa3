"""What a job sees: this machine's toolchains, a task's packages, or an image."""
