"""Finding a function or a program among a reply's blocks."""
