"""Drawings."""

from xml.etree import ElementTree

from proctor._answers.markup import extract_drawing
from proctor._answers.reply import final_answer
from proctor._core.grade import Candidate
from proctor._core.task import Task
from proctor._core.text import encode
from proctor._verifiers.pages.rendered import Flaw, Rendered

# The margin tells a drawing that is all one colour from a blank one.
_FRAME = """<!doctype html>
<style>
  body { margin: 4vh; text-align: center }
  body > svg { max-height: 90vh; max-width: 90vw }
</style>
"""


class Svg(Rendered):
    names = ("svg",)
    extension = ".svg"

    def extract(self, task: Task, reply: str) -> Candidate | None:
        return extract_drawing(final_answer(reply))

    def _flaws(self, code: str) -> list[Flaw]:
        try:
            root = ElementTree.fromstring(encode(code.strip()))
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            return [Flaw(f"It is not well-formed XML: {error}", 100, fatal=True)]
        if root.tag not in ("svg", "{http://www.w3.org/2000/svg}svg"):
            return [Flaw("Its root is not <svg>", 100, fatal=True)]
        flaws = [Flaw("It names no namespace", 25)] if root.tag == "svg" else []
        if "viewBox" not in root.attrib and not {"width", "height"} <= root.attrib.keys():
            flaws.append(Flaw("It has no viewBox and no size", 25))
        return flaws

    def _page(self, code: str) -> str:
        return _FRAME + code[max(code.find("<svg"), 0) :]
