import pytest

from proctor._answers.markup import extract_drawing, extract_page

PAGE = "<!DOCTYPE html>\n<html><body>Hi</body></html>"
MARKDOWN_PAGE = "<html><textarea>\n```js\nx\n```\n</textarea></html>"
DRAWING = '<svg viewBox="0 0 9 9"><svg/></svg>'


@pytest.mark.parametrize(
    ("answer", "page"),
    [
        (f"Here:\n```html\n{PAGE}\n```\nChange `<body>`:\n```html\n<body>Yo</body>\n```", PAGE),
        (f"```html\n<html>draft</html>\n```\nBetter:\n```\n{PAGE}\n```", PAGE),
        (f"Here it is: {PAGE}\nIt ends with `</html>`, as it must.", PAGE),
        (f"```html\n{MARKDOWN_PAGE}\n```", MARKDOWN_PAGE),
        ("```html\n<h1>Hi</h1>\n```", "<h1>Hi</h1>"),
        ("```html\n<!DOCTYPE html>\n<html><body>Cut o", "<!DOCTYPE html>\n<html><body>Cut o"),
    ],
)
def test_a_page_is_found(answer, page):
    assert extract_page(answer).code.strip() == page


@pytest.mark.parametrize("answer", ["", "A page starts with <html>.", "```html\nHello\n```"])
def test_prose_is_no_page(answer):
    assert extract_page(answer) is None


def test_only_links_to_the_pages_own_files_are_filled_in():
    scripts = '<script src="https://a.invalid/b.js"></script><script defer src="a.js"></script>'
    code = extract_page(f"```html\n<html>{scripts}</html>\n```\n```js\ngo()\n```").code
    assert 'b.js"></script><script type="module">\ngo()\n</script></html>' in code


@pytest.mark.parametrize(
    "answer",
    [
        f'```xml\n<?xml version="1.0"?>\n{DRAWING}\n```',
        f"The `<svg>` is {DRAWING} as asked.",
        f"```svg\n<svg>draft</svg>\n```\n```svg\n{DRAWING}\n```",
    ],
)
def test_a_drawing_is_found(answer):
    assert extract_drawing(answer).code == DRAWING
