"""Choosing the items of a reply that make up its answer, and leaving its demo out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set

from proctor._answers.code.parser import Answer, Item, provided, used

Blocks = Sequence[Sequence[Item]]


def function_answer(blocks: Blocks, home: int, answers: Set[str], tested: Set[str]) -> Answer:
    """What the tests need, from any block, and the rest of the home block but for its demo.

    `answers` are the functions and classes under test, and `tested` all that the tests may use.
    """
    blocks = _corrected(blocks, home)
    own = blocks[home]
    last = max((at for at, item in enumerate(own) if item.defines & answers), default=len(own))
    trailing = set(own[last + 1 :])
    suppliers = _Suppliers(blocks, home, answers, trailing)
    cut_demo = {item for item in trailing if item.broken and item.kind == "statement"}
    anchored = {i for i in own if i.anchored and not (i in cut_demo and i.uses & answers)}
    needed = anchored | suppliers.closure({*answers, *tested, "*", *used(anchored)})
    demo = _demo([item for item in own if item not in needed], answers, trailing)
    taken = used(demo | needed) | provided(needed)
    # What is neither needed nor part of the demo stays, mistakes and all.
    rest = {item for item in own if item not in demo and not item.names & taken}
    needed |= suppliers.closure(used(rest)) - demo
    return _answer(blocks, home, needed | rest)


def program_answer(blocks: Blocks, home: int, tested: Set[str]) -> Answer:
    """The whole home block, and what it lacks from the others."""
    blocks = _corrected(blocks, home)
    own = blocks[home]
    lacking = {*used(item for item in own if not item.broken or item.anchored), *tested}
    borrowed = _Suppliers(blocks, home, set(), set()).closure(lacking - provided(own))
    return _answer(blocks, home, {*borrowed, *own})


def suppliers_of(block: Sequence[Item], names: Set[str], answers: Set[str]) -> set[Item]:
    return _Suppliers([block], 0, answers, set()).closure(names)


class _Suppliers:
    """For each name, the items that give it its value."""

    def __init__(self, blocks: Blocks, home: int, answers: Set[str], trailing: Set[Item]) -> None:
        self._home = home
        self._binders: dict[str, dict[int, list[Item]]] = defaultdict(dict)
        # In these two, "f()" stands for the effects of calling f.
        self._changers: dict[str, list[tuple[int, Item]]] = defaultdict(list)
        self._changed_by_calling: dict[str, set[str]] = defaultdict(set)
        for at, block in enumerate(blocks):
            for item in (item for item in block if item.kind != "demo"):
                tries_out = bool(item.calls & answers) or item.interacts
                self._add_bindings(at, item, tries_out, at != home or item in trailing)
                if not tries_out and not item.shows:
                    self._add_changes(at, item)

    def closure(self, names: Iterable[str]) -> set[Item]:
        found: set[Item] = set()
        seen = set(names)
        pending = list(seen)
        while pending:
            name = pending.pop()
            new = set(self._supply(name)) - found
            more = (self._changed_by_calling[name] | used(new)) - seen
            found |= new
            seen |= more
            pending += more
        return found

    def _add_bindings(self, at: int, item: Item, tries_out: bool, apart: bool) -> None:
        is_variable = not item.defines and item.kind != "import"
        for name in {*item.names, *item.defines}:
            # A demo's `list = [1, 2]` or `mean = mean(xs)` must not replace the real one.
            shadows = apart and name in item.shadows
            rebinds = at in self._binders[name] and (item.is_stub or (is_variable and tries_out))
            if not shadows and not rebinds:
                self._binders[name].setdefault(at, []).append(item)

    def _add_changes(self, at: int, item: Item) -> None:
        call = f"{min(item.defines, default='')}()"
        for name in {*item.changes, *(f"{called}()" for called in item.calls)}:
            if item.kind == "function":
                self._changed_by_calling[name].add(call)
            else:
                self._changers[name].append((at, item))

    def _supply(self, name: str) -> list[Item]:
        """From the home block, or else the nearest before it, or else the first after it."""
        binders = self._binders[name]
        source = max((at for at in binders if at <= self._home), default=min(binders, default=0))
        last = max(source, self._home)
        found = binders.get(source, [])
        changers = [item for at, item in self._changers[name] if source <= at <= last]
        return [item for item in found if not item.broken or item is found[-1]] + changers


def _corrected(blocks: Blocks, home: int) -> Blocks:
    """Puts a helper that a later block rewrites in the place of its first version."""
    later: dict[object, Item] = {}
    for block in blocks[home + 1 :]:
        # A usage example may have a `main` of its own.
        its_own = {None, *((name, 0) for item in block for name in item.calls)}
        later |= {i.signature: i for i in block if i.signature not in its_own and not i.is_stub}
    mended = [[later.get(item.signature, item) for item in block] for block in blocks[: home + 1]]
    return [*mended, *blocks[home + 1 :]]


def _demo(spare: Sequence[Item], answers: Set[str], trailing: Set[Item]) -> set[Item]:
    """The items that try the answer out or use the console, and those that rest on them."""
    users = defaultdict(list)
    pending = []
    # A `return` that has lost its indentation is a mistake in the answer.
    for item in (item for item in spare if not item.returns or item.kind == "demo"):
        shows = item.kind == "demo" or item.shows or item.interacts or "print" in item.calls
        if item in trailing if item.broken else shows or item.uses & answers:
            pending.append(item)
        elif not item.broken:
            for name in item.uses:
                users[name].append(item)
    demo = set()
    while pending:
        if (item := pending.pop()) not in demo:
            demo.add(item)
            pending += (user for name in item.names for user in users.pop(name, ()))
    return demo


def _answer(blocks: Blocks, home: int, kept: Set[Item]) -> Answer:
    """A block that lends anything, or holds only imports, also gives what nothing names."""
    answer, seen = Answer([], [], []), set(blocks[home])
    for at, block in enumerate(blocks):
        lends = any(i in kept for i in block) or all(i.kind in ("header", "import") for i in block)
        for item in (item for item in block if at == home or item not in seen):
            if item in kept or (lends and item.anchored and not item.broken):
                answer[(at >= home) + (at > home)].append(item)
                seen.add(item)
    return answer
