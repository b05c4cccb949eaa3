"""Finding a web page or a drawing in an answer."""

import re

from proctor._answers.reply import Block, code_blocks
from proctor._core.grade import Candidate

# Prose that only mentions a tag has it in backticks, or in the middle of a sentence.
_PAGE_START = re.compile(r"(?:^|(?<=:))[ \t]*<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.M)
_SVG_START = re.compile(r"(?<!`)<svg[\s>]", re.I)
_IN = r"[^<>]{0,300}"
_LOCAL = r"""["'](?!\w+:|//)[^"'<>]{1,200}["']"""
_LINKS = {
    "style": re.compile(rf"<link\b(?={_IN}stylesheet){_IN}\bhref={_LOCAL}{_IN}>", re.I),
    "script": re.compile(rf"<script\b{_IN}\bsrc={_LOCAL}{_IN}>\s*</script>", re.I),
}
_LABELS = {"css": "style", "js": "script", "javascript": "script"}
_DEFERRED = re.compile(r"\b(?:defer|module)\b")
_ELEMENT = re.compile(r"\s*<[a-z!]", re.I)


def is_page(text: str) -> bool:
    return bool(_PAGE_START.search(text))


def is_drawing(text: str) -> bool:
    """Whether the text holds a whole SVG drawing that is not part of a page."""
    return bool(_SVG_START.search(text)) and "</svg>" in text and not is_page(text)


def extract_page(answer: str) -> Candidate | None:
    """The last whole page, or else the last fragment of one."""
    blocks = code_blocks(answer)
    pages = [block.code for block in blocks if _ELEMENT.match(block.code) and is_page(block.code)]
    if whole := [page for page in pages if "</html>" in page.lower()]:
        return Candidate(_with_files(whole[-1], blocks), "last page")
    # A page that shows Markdown has fences of its own, so its tags are the better guide.
    start = _PAGE_START.search(answer)
    if start and (page := _through(answer[start.start() :], "</html>")):
        return Candidate(page, "page tags")
    fragments = [b.code for b in blocks if b.label in ("html", "") and _ELEMENT.match(b.code)]
    if pages or fragments:
        return Candidate(max(reversed(pages or fragments), key=len), "longest block")
    if start or _ELEMENT.match(answer):
        return Candidate(answer[start.start() if start else 0 :].strip(), "unfenced")
    return None


def extract_drawing(answer: str) -> Candidate | None:
    """The last drawing. One that was cut off is still the answer."""
    sources = [(block.code, "last block") for block in reversed(code_blocks(answer))]
    for text, rule in [*sources, (answer, "unfenced")]:
        if start := _SVG_START.search(text):
            drawing = text[start.start() :]
            return Candidate(_through(drawing, "</svg>") or drawing, rule)
    return None


def _with_files(page: str, blocks: list[Block]) -> str:
    """Puts the answer's CSS and JavaScript blocks where the page links to files of its own."""
    for tag, link in _LINKS.items():
        code = "".join(block.code for block in blocks if _LABELS.get(block.label) == tag)
        if code and (found := link.search(page)):
            # A module waits for the document, as a deferred script does.
            kind = ' type="module"' if tag == "script" and _DEFERRED.search(found[0]) else ""
            rest = link.sub("", page[found.end() :])
            page = f"{page[: found.start()]}<{tag}{kind}>\n{code}</{tag}>{rest}"
    return page


def _through(text: str, closing: str) -> str:
    """The text up to and with its last closing tag, or nothing if it has none."""
    ends = [found.end() for found in re.finditer(f"{closing}(?!`[ .,])", text, re.I)]
    return text[: ends[-1]].strip() if ends else ""
