"""Web pages."""

from collections import Counter
from html.parser import HTMLParser

from proctor._answers.markup import extract_page
from proctor._answers.reply import final_answer
from proctor._core.grade import Candidate
from proctor._core.task import Task
from proctor._verifiers.pages.rendered import Flaw, Rendered

_FRAME = ("html", "head", "body")
_NEED_NO_END = """
    area base body br caption col colgroup dd dt embed head hr html img input li link meta optgroup
    option p param rp rt source tbody td tfoot th thead tr track wbr
"""


class Html(Rendered):
    names = ("html", "htm", "html5")
    extension = ".html"

    def extract(self, task: Task, reply: str) -> Candidate | None:
        return extract_page(final_answer(reply))

    def _flaws(self, code: str) -> list[Flaw]:
        tags = _Tags()
        try:
            tags.feed(code)
        except AssertionError:  # How the parser refuses a malformed declaration.
            tags.open["!"] += 1
        if not tags.seen:
            return [Flaw("It holds no HTML element", 100, fatal=True)]
        flaws = [] if tags.has_doctype else [Flaw("There is no doctype", 25)]
        if missing := [tag for tag in _FRAME if tag not in tags.seen]:
            flaws.append(Flaw(f"There is no <{missing[0]}>", 25))
        optional = _NEED_NO_END.split()
        if unpaired := [tag for tag, count in tags.open.items() if count and tag not in optional]:
            flaws.append(Flaw(f"<{unpaired[0][:40]}> tags do not pair up", 50))
        return flaws


class _Tags(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.has_doctype = False
        self.seen: set[str] = set()
        self.open: Counter[str] = Counter()

    def handle_decl(self, decl: str) -> None:
        self.has_doctype |= decl.lower().startswith("doctype")

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.seen.add(tag)
        self.open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        self.open[tag] -= 1
