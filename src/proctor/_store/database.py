"""The database's format. Every release must open what an earlier one stored."""

import sqlite3
from pathlib import Path

from proctor._core.errors import InputError

FILE_NAME = "run.db"
SCREENSHOTS, BLOBS = "screenshots", "blobs"
_WAIT_SECONDS = 60

# The format version is how many of these have run. Append; never edit a released one.
MIGRATIONS = (
    """
    CREATE TABLE run (info TEXT NOT NULL);
    CREATE TABLE tasks (position INTEGER PRIMARY KEY, task TEXT NOT NULL);
    CREATE TABLE samples (
        task INTEGER NOT NULL REFERENCES tasks,
        draw INTEGER NOT NULL,
        -- Its place in the samples file, or 0 for a reply that Proctor asked for.
        position INTEGER NOT NULL,
        form TEXT NOT NULL,
        reply TEXT NOT NULL,
        extra TEXT NOT NULL,
        grade TEXT,
        screenshot TEXT,
        PRIMARY KEY (task, draw)
    );
    """,
    # The JSON also gains fields that a reader of format 1 would refuse.
    """
    ALTER TABLE samples ADD COLUMN attempts_allowed INTEGER NOT NULL DEFAULT 1;
    -- A sample's attempts after the first, which `samples` holds.
    CREATE TABLE retries (
        task INTEGER NOT NULL,
        draw INTEGER NOT NULL,
        attempt INTEGER NOT NULL,
        told TEXT NOT NULL,
        reply TEXT NOT NULL,
        grade TEXT,
        screenshot TEXT,
        PRIMARY KEY (task, draw, attempt),
        FOREIGN KEY (task, draw) REFERENCES samples
    );
    """,
    """
    -- A project's request with its files, which may be nowhere else.
    CREATE TABLE prompts (task INTEGER PRIMARY KEY REFERENCES tasks, text TEXT NOT NULL);
    -- Where a blob that the run's folder does not hold can be had again.
    CREATE TABLE origins (blob TEXT PRIMARY KEY, origin TEXT NOT NULL);
    -- What judges were paid for, kept when the grades that held it are made anew.
    CREATE TABLE judgements (
        judge TEXT NOT NULL, answer TEXT NOT NULL, reply TEXT NOT NULL, PRIMARY KEY (judge, answer)
    );
    """,
)


def holds_run(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


def connect(folder: Path, *, create: bool) -> sqlite3.Connection:
    # Not read-only even to read: after a crash, SQLite must roll a half-made write back.
    address = f"{(folder / FILE_NAME).absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
    connection = sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS)
    try:
        connection.execute("PRAGMA trusted_schema = OFF")
        if (version := format_version(connection)) > len(MIGRATIONS):
            raise InputError(
                f"{folder} is in format {version}, which a later Proctor wrote. Upgrade to open it."
            )
    except BaseException:
        connection.close()
        raise
    return connection


def format_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection) -> None:
    for version in range(format_version(connection), len(MIGRATIONS)):
        steps = f"{MIGRATIONS[version]} PRAGMA user_version = {version + 1};"
        connection.executescript(f"BEGIN; {steps} COMMIT;")


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def damaged(folder: Path, error: Exception) -> InputError:
    return InputError(
        f"{folder / FILE_NAME} is damaged ({error}). Restore it from a copy, or start the run "
        "again with --fresh, which keeps this file. SQLite's `.recover` may save its replies."
    )
