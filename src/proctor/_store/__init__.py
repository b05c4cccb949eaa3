"""A run's folder: a SQLite database, its screenshots and its blobs."""

from proctor._store.database import holds_run
from proctor._store.reader import read_record
from proctor._store.writer import Store, locked

__all__ = ["Store", "holds_run", "locked", "read_record"]
