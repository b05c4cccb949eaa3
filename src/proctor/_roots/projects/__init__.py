"""A project's own dependencies, through its ecosystem's own tool. None of its code runs here."""
