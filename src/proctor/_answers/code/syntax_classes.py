"""Where functions live in classes, a reply is fitted to its tests member by member."""

import re
from collections.abc import Sequence, Set

from proctor._answers.code.grammar import Grammar
from proctor._answers.code.parser import join, provided
from proctor._answers.code.syntax import Parsed, members, split


def holder(items: Sequence[Parsed], wanted: Set[str]) -> Parsed | None:
    """The class with a wanted method."""
    return next((item for item in items if item.kind == "class" and item.methods & wanted), None)


def name_of(item: Parsed) -> str:
    return min(item.names, default="")


def in_class(
    code: str, starter: Sequence[Parsed], tests: str, wanted: Set[str], grammar: Grammar
) -> str:
    """Puts loose methods and the starter's helpers into the solution's class, without `main`."""
    items, tested = split(code, grammar), set(re.findall(r"\w+", tests))
    loose = [item for item in items if item.kind in ("function", "variable")]
    own, given = holder(items, wanted), holder(starter, wanted)
    if not (own or loose) or any(item.broken for item in items):
        return code
    methods = provided(loose)
    named = (c for c, m in re.findall(r"\b([A-Z]\w*)(?:\(\))?\.(\w+)\(", tests) if m in methods)
    name = name_of(given) if given else next(named, "Main" if "Main()" in tests else "Solution")
    opening, inside = members(own, grammar) if own else (f"class {name} {{", [])
    inside += loose
    defined = {*provided(inside), *wanted}
    helpers = [m for m in members(given, grammar)[1] if not m.names & defined] if given else []
    body = "".join(item.text for item in helpers + inside if not item.interacts).rstrip()
    others = [
        item
        for item in items
        if item is not own
        and item.kind not in ("function", "variable")
        and (item.methods != {grammar.main} or item.names & tested)
    ]
    fitted = f"{join(others)}{opening.lstrip()}{body}\n}}\n"
    if own and given and name in tested and all(name not in item.names for item in items):
        return re.sub(rf"\b{re.escape(name_of(own))}\b", name, fitted)
    return fitted
