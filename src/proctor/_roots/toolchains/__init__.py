"""This machine's compilers and interpreters, each found in one place."""
