"""What MBPP+'s rows leave unsaid: the types that JSON lost, and tasks with several answers."""

from typing import Any

# For each argument, its type and then the type of its items, and so on: t is a tuple, l a list,
# s a set, d a dict, c a complex number and f a float. The last shape serves further arguments.
_TASKS_BY_SHAPES = {
    ("t",): (
        *(2, 116, 132, 143, 222, 261, 273, 394, 399, 421, 424),
        *(429, 470, 560, 579, 596, 616, 630, 726, 740, 744, 809),
    ),
    ("lt",): (63, 64, 70, 94, 120, 237, 272, 299, 400, 409, 417, 438, 473, 614, 780),
    ("tt",): (259, 278, 401, 445),
    ("t" * 16,): (580, 615, 791),
    ("t", ""): (250, 307, 405, 446, 617, 720, 763, 808),
    ("lt", ""): (75, 413, 444, 753),
    ("dt", ""): (722,),
    ("", "t"): (106, 750),
    ("ls",): (115,),
    ("f", "c"): (124,),
    ("c",): (252,),
}
_SHAPES = {f"Mbpp/{n}": shapes for shapes, numbers in _TASKS_BY_SHAPES.items() for n in numbers}

_ANY_ORDER = """\
def accept(arguments, expected, actual):
    return set(actual) == set(expected)
"""
_MATCH_OR_TRUTH = """\
def accept(arguments, expected, actual):
    return (actual is not None and actual is not False) == bool(expected)
"""
# The reference takes the digits that both numbers have, from the left. Padding is as good.
_PADDED_DIGITS = """\
def accept(arguments, expected, actual):
    width = max(len(str(number)) for number in arguments)
    pairs = zip(*(str(number).zfill(width) for number in arguments))
    return actual == expected or actual == sum(abs(int(a) - int(b)) for a, b in pairs)
"""
# The reference takes the height along a face. The height of the apex is as good.
_APEX_HEIGHT = """\
def accept(arguments, expected, actual):
    edge, height = arguments
    area = edge**2 + 2 * edge * ((edge / 2) ** 2 + height**2) ** 0.5
    return close(actual, expected) or actual == round(area)
"""
ORACLES = {
    **{f"Mbpp/{n}": _ANY_ORDER for n in (2, 7, 111, 140, 232, 249, 579, 769)},
    **{f"Mbpp/{n}": _MATCH_OR_TRUTH for n in (737, 787, 794)},
    "Mbpp/558": _PADDED_DIGITS,
    "Mbpp/581": _APEX_HEIGHT,
}


class _Complex(complex):
    def __repr__(self) -> str:
        # A literal such as -1j changes the sign of a zero part, and with it the angle.
        return f"complex({self.real!r}, {self.imag!r})"


def with_types(task_id: str, inputs: list[list[Any]]) -> list[list[Any]]:
    if not (shapes := _SHAPES.get(task_id)):
        return inputs
    last = len(shapes) - 1
    return [[_shaped(v, shapes[min(i, last)]) for i, v in enumerate(call)] for call in inputs]


def _shaped(value: Any, shape: str) -> Any:
    match shape[:1], value:
        case "t", list():
            return tuple(_shaped(item, shape[1:]) for item in value)
        case "l", list():
            return [_shaped(item, shape[1:]) for item in value]
        case "s", _:
            # MBPP writes an empty one as {}, which is a dict.
            return set(value) if value and isinstance(value, list) else {}
        case "d", dict():
            return {key: _shaped(item, shape[1:]) for key, item in value.items()}
        case "c", str() | int() | float():
            return _Complex(value)
        case "f", str() | int() | float():
            return float(value)
    return value
