"""The most that the server takes on. docs/guides/scaling.md states each figure."""

from proctor._graders.wire import MAX_REQUEST_BYTES

# The bodies of all open requests together.
BYTES_IN_FLIGHT = 4 * MAX_REQUEST_BYTES
UPLOAD_SECONDS = 120
# A blob gets a second more for each so many bytes that arrive.
BLOB_BYTES_PER_SECOND = 2**17

SAMPLES_PER_BATCH = 20_000
QUEUED_SAMPLES = 100_000
QUEUED_PROGRAMS = 1024
FILES = 100

SECONDS = 300
MEMORY_MB = 8192
