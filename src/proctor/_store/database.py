"""The database's format. Every release must open what an earlier one stored."""

import sqlite3
from pathlib import Path

from proctor._core.errors import InputError

FILE_NAME = "run.db"
SCREENSHOTS, BLOBS = "screenshots", "blobs"
_WAIT_SECONDS = 60

# What the table `steps` holds, as the formats before it have it.
_FIRST_STEPS = (
    """SELECT task, draw, 0 AS number, '""' AS told, reply, grade, screenshot FROM samples"""
)
_STEPS_OF = {1: _FIRST_STEPS, 2: f"{_FIRST_STEPS} UNION ALL SELECT * FROM retries"}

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
    f"""
    -- Each call of the model for a sample, in order.
    CREATE TABLE steps (
        task INTEGER NOT NULL,
        draw INTEGER NOT NULL,
        number INTEGER NOT NULL,
        told TEXT NOT NULL,
        reply TEXT NOT NULL,
        grade TEXT,
        screenshot TEXT,
        PRIMARY KEY (task, draw, number)
    );
    INSERT INTO steps {_STEPS_OF[2]};
    -- An agent's answer is row 0. Its steps follow, each with what its calls gave.
    ALTER TABLE steps ADD COLUMN results TEXT;
    DROP TABLE retries;
    ALTER TABLE samples RENAME TO replies;
    CREATE TABLE samples (
        task INTEGER NOT NULL REFERENCES tasks,
        draw INTEGER NOT NULL,
        position INTEGER NOT NULL,
        form TEXT NOT NULL,
        extra TEXT NOT NULL,
        attempts_allowed INTEGER NOT NULL,
        PRIMARY KEY (task, draw)
    );
    INSERT INTO samples SELECT task, draw, position, form, extra, attempts_allowed FROM replies;
    DROP TABLE replies;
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
    connection = sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS, check_same_thread=False)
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


def read_as_latest(connection: sqlite3.Connection) -> None:
    """Lets a reader, which may not migrate, query an earlier format as if it were the latest."""
    if (version := format_version(connection)) in _STEPS_OF:
        allowed = "1 AS attempts_allowed" if version == 1 else "attempts_allowed"
        for name, query in {
            "steps": _STEPS_OF[version].replace("samples", "main.samples"),
            "samples": f"SELECT task, draw, position, form, extra, {allowed} FROM main.samples",
            "prompts": "SELECT 0, 0 WHERE 0",
            "origins": "SELECT 0, 0 WHERE 0",
        }.items():
            connection.execute(f"CREATE TEMP VIEW {name} AS {query}")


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
