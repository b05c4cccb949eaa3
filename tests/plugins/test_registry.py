import pytest

from proctor._core.errors import InputError
from proctor._core.task import Task
from proctor._verifiers.registry import Registry

PAGE = "<!doctype html><html></html>"
DRAWING = "<svg viewBox='0 0 1 1'></svg>"

CHOICES = [
    ({"language": " Go "}, "```python\nx\n```", "go", "language"),
    ({"language": "C++"}, "", "cpp", "language"),
    ({"prompt": "Write main.go"}, "```ts\nx\n```", "typescript", "fence label"),
    ({}, "```sh\npip install a very long name\n```\n```py\nx\n```", "python", "fence label"),
    ({}, "```sh\necho\n```\n```text\nsome long output\n```", "bash", "fence label"),
    ({}, "<think>```go\nx\n```</think>```rs\nx\n```", "rust", "fence label"),
    ({}, f"```html\n{PAGE}\n```\n```js\n{'x' * 99}\n```", "html", "fence label"),
    ({}, f"```xml\n{DRAWING}\n```", "svg", "fence label"),
    ({"prompt": "Read in.txt from src/main.go."}, "See a.py\n```\nx\n```", "go", "file name"),
    ({}, "Save it as `Main.java`:\n```\nx\n```", "java", "file name"),
    ({}, f"Here:\n{PAGE}", "html", "page"),
    ({}, DRAWING, "svg", "page"),
    ({"prompt": "Is Node.js at https://a.invalid/index.html?"}, "No, e.g. 1.5", "text", "default"),
    ({}, "```json\n{}\n```", "text", "default"),
    ({"match": "chrf", "expected": "a"}, "Ouvrez main.go", "text", "match"),
    ({"tests": "x", "prompt": "Write f in Rust"}, "fn f() {}", "rust", "prompt"),
    ({"tests": "F();", "prompt": "Write f in C#"}, "", "csharp", "prompt"),
    ({"tests": "stopifnot(f(1) == 2)"}, "", "r", "tests"),
    ({"tests": "raise 'no' unless f(1) == 2"}, "", "ruby", "tests"),
    (
        {"tests": "assert f(1) == 2", "prompt": "Parse a Ruby name, or x in R"},
        "",
        "python",
        "tests",
    ),
    ({"tests": "assert f('my $x') == 2"}, "", "python", "tests"),
    ({"expected": "SELECT"}, "```sql\nSELECT a FROM t\n```", "text", "default"),
    ({"tests": "x"}, "```text\nx\n```", "python", "tests"),
]


@pytest.mark.parametrize(("fields", "reply", "language", "rule"), CHOICES)
def test_detection(fields, reply, language, rule):
    evaluator, decided = Registry().choose(Task(**{"id": "t", "prompt": "", **fields}), reply)
    assert (evaluator.names[0], decided) == (language, rule)


def test_a_prompt_names_a_toolchain_only_for_a_task_that_runs_code():
    assert Registry().for_task(Task("t", "Explain main.go")) is None
    assert Registry().for_task(Task("t", "Write main.go", tests="x")).names[0] == "go"


def test_an_unknown_language_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'python'"):
        Registry().for_task(Task("t", "", language="pyhton"))


def test_tests_are_never_silently_left_out():
    with pytest.raises(InputError, match="html evaluator cannot run"):
        Registry().for_task(Task("t", "", language="html", tests="x"))
