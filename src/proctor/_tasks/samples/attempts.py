"""The attempts in a row of a samples file or a baseline, as `export` writes them."""

from collections.abc import Mapping
from typing import Any

from proctor._core.options import MOST_ATTEMPTS
from proctor._tasks.formats.values import as_text, fields_of, shown


def attempts_of(fields: Mapping[str, Any], key: str) -> tuple[list[Mapping[str, Any]], int]:
    """The fields of each, and how many were allowed. Raises ValueError.

    Another tool's `attempts`, in which no item has that key, gives none.
    """
    given = fields.get("attempts")
    listed = given if isinstance(given, list) else []
    attempts = [fields_of(item) if isinstance(item, Mapping) else {} for item in listed]
    lacking = [number for number, item in enumerate(attempts, 1) if item.get(key) is None]
    if len(lacking) == len(attempts):
        return [], 1
    if lacking:
        raise ValueError(f"attempt {lacking[0]} has no '{key}'.")
    if len(attempts) > MOST_ATTEMPTS:
        raise ValueError(f"there are more attempts than the limit of {MOST_ATTEMPTS}.")
    stated = fields.get("attempts_allowed")
    # A data frame writes a whole number as 2.0.
    allowed = str(len(attempts) if stated is None else as_text(stated)).strip().removesuffix(".0")
    if allowed not in map(str, range(len(attempts), MOST_ATTEMPTS + 1)):
        raise ValueError(
            f"'attempts_allowed' should be a whole number from {len(attempts)} to "
            f"{MOST_ATTEMPTS}, not {shown(stated)}."
        )
    return [*attempts], int(allowed)
