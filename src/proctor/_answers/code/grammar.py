"""What a language declares about its syntax. `Language` describes each field."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Grammar:
    loader: str
    # The kind of each type of node. Any other node is a statement.
    kinds: Mapping[str, str]
    patterns: Mapping[str, str]
    main: str
    block_end: str
