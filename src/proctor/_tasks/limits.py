"""The most that Proctor reads. docs/reference/suites.md states each figure."""

MB = 2**20

FILE_BYTES = 32 * 1024 * MB
# One line, or one JSON value over several.
ROW_BYTES = 512 * MB
# A row's compressed tests, written out.
UNPACKED_BYTES = 2048 * MB
# YAML is parsed a hundred times more slowly than JSON.
YAML_BYTES = 4 * MB
# A gzip file may always expand to GZIP_FREE_BYTES, and past that to GZIP_RATIO times its size.
GZIP_FREE_BYTES = 32 * MB
GZIP_RATIO = 250
NESTING = 64
# What all the aliases of a YAML file stand for, written out.
ALIAS_CHARACTERS = 16 * MB
REPLY_CHARACTERS = 4 * MB
SAMPLES = 1_000_000
