"""Whether a program gives the expected text as its result, and not among other guesses."""

import re

# Chinese, Japanese and Thai put no space between words, so each of their letters is a boundary.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W{_UNSPACED}]"
_NUMBER = re.compile(r"[-+$]?\.?\d[\d.,]*(?:[eE][-+]?\d+)?%?")
# What may stand round a result.
_WRAPPING = " \t\"'`*$€£\u2018\u2019\u201c\u201d"
_ENDING = _WRAPPING + ".!%\u3002"
_LABEL_END = re.compile(
    rf"(?i)(?:[:=>?→\uff1a{_UNSPACED}]| -|\b(?:is|are|was|were|be|equals|gives|returns?)"
    r"(?: (?:an?|the|equal to|about|approximately))?)$"
)
_DENIAL = r"(?:not|no|non|never|neither|nor|isn't|aren't|wasn't|except|wrong|incorrect)"
_ONE_OF_SEVERAL = r"(?:or|and|to|through|vs|than)"
_BAD_LABEL = re.compile(
    rf"(?i)(?:\b{_DENIAL}\b[^:=.?!,]*|(?<!equal )\b{_ONE_OF_SEVERAL}|[不非])[\s:=-]*$"
)
_UNIT = re.compile(rf"(?i)(?: ?(?!{_DENIAL}\b|{_ONE_OF_SEVERAL}\b)(?:[^\W\d]|[°/])++){{1,3}}")
# How much is read, beside the expected text itself.
_TAIL = 8000


def whole(expected: str) -> str:
    """A pattern for whole words and numbers: "5" is in none of "15", "-5", "0.5" and "5.1"."""
    pattern = r"\s+".join(map(re.escape, expected.split()))
    if re.match(_LETTER, expected[0]):
        pattern = rf"(?<!{_LETTER}){pattern}"
    if re.match(_LETTER, expected[-1]):
        pattern += rf"(?!{_LETTER})"
    if expected[0].isdigit():
        pattern = rf"(?<!\d\.)(?<!(?<![\w-])-){pattern}"
    if expected[-1].isdigit():
        pattern += r"(?!\.\d)"
    return pattern


def is_result(output: str, expected: str) -> bool:
    """It ends the output, bare or after a label, and no earlier line offers another in its form."""
    if output.split() == expected.split() or not (expected := expected.strip()):
        return output.split() == expected.split()
    output = output.rstrip()[-(_TAIL + 4 * len(expected)) :]
    if not (found := list(re.finditer(whole(expected), output))):
        return False
    *earlier, label = output[: found[-1].start()].split("\n")
    rest, _, later = output[found[-1].end() :].partition("\n")
    label, rest = label.strip(_WRAPPING), rest.rstrip(_ENDING).lstrip("\"'`*%")
    is_number = bool(_NUMBER.fullmatch(expected))
    return (
        _is_label(label, is_number)
        and (not rest or bool(_LABEL_END.search(label) and _UNIT.fullmatch(rest)))
        # A line such as "Done." may follow a number, as it cannot be another one.
        and (not later or (is_number and not re.search(rf"(?i)\d|\b{_DENIAL}\b", later)))
        and not _has_rival(earlier, label, expected, is_number)
    )


def _is_label(label: str, is_number: bool) -> bool:
    if not label or _BAD_LABEL.search(label):
        return not label
    # "Sum 55" has a label, but "yes no" may be two answers.
    return bool(_LABEL_END.search(label)) or (is_number and label[-1].isalpha())


def _has_rival(earlier: list[str], label: str, expected: str, is_number: bool) -> bool:
    lines = [line.strip(_WRAPPING) for line in earlier if line.strip()]
    if label:
        others = (line.removeprefix(label) for line in lines if line.startswith(label))
        return any(other.strip(_ENDING) != expected.strip(_ENDING) for other in others)
    if not lines or lines[-1] == expected:
        return False
    if is_number:
        return all(_NUMBER.fullmatch(word) for word in lines[-1].split())
    return _form(lines[-1]) == _form(expected.partition("\n")[0])


def _form(text: str) -> str:
    """Its punctuation, without its words and numbers."""
    return re.sub(r"\w+(?: +\w+)*" if " " in text else r"\w+", "w", text.strip()) + " " * (
        " " in text
    )
