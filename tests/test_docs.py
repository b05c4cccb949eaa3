"""The manual's examples run, and its links lead somewhere.

A shell example that cannot run here is marked, and is only parsed.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from agent_projects import BROKEN, HIDDEN, MEND, MENDED
from repositories import commit
from scripted_server import ScriptedServer
from scripted_turns import following

import proctor
from proctor import _cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", ROOT / "CHANGELOG.md"]
PAGES += sorted((ROOT / "docs").rglob("*.md"))
FENCE = re.compile(r"(<!-- not run -->\n+)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def examples(language):
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, (left_out, label, code) in enumerate(FENCE.findall(page.read_text()))
        if label == language and not left_out
    ]


def command_lines():
    blocks = [
        code
        for page in PAGES
        for _, label, code in FENCE.findall(page.read_text())
        if label == "sh"
    ]
    blocks.append((ROOT / "examples" / "gate.yml").read_text().replace("run: proctor", "\nproctor"))
    pattern = r"^(?:\w+=\S+ )*(?:scripts/)?proctor (.*?)(?: [>|&].*)?$"
    return [
        line
        for block in blocks
        for line in re.findall(pattern, block.replace("\\\n", " "), re.MULTILINE)
    ]


@pytest.mark.parametrize("code", examples("python"))
def test_a_python_example_runs(code, tmp_path):
    (tmp_path / "example.py").write_text(code)
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("text", [e for e in examples("yaml") if "tests:" in e.values[0]])
def test_a_suite_example_loads(text, tmp_path):
    (tmp_path / "tests.yaml").write_text(text)
    assert proctor.load_suite(tmp_path / "tests.yaml").tasks


def answer(request):
    """It solves the bundled tasks and the shop's, and passes as a judge."""
    if request.body.get("tools"):
        return following(MEND)(request)
    tasks = proctor.load_suite("humaneval-mini").tasks
    solved = next((t.reference for t in tasks if t.entry_point in json.dumps(request.body)), "pass")
    return '{"score": 100}' if "rubric" in json.dumps(request.body) else f"```python\n{solved}\n```"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """What the pages take their reader to have."""
    folder = tmp_path_factory.mktemp("desk")
    commit(folder / "shop", {"shop.py": BROKEN})
    commit(folder / "shop", {"shop.py": MENDED, "test_shop.py": HIDDEN}, "Totals leave out the tax")
    tasks = proctor.load_suite("humaneval-mini").tasks
    rows = (json.dumps({"task_id": task.id, "solution": task.reference}) for task in tasks)
    (folder / "samples.jsonl").write_text("\n".join(rows))
    for name in ("before", "after"):
        proctor.grade(
            "humaneval-mini", folder / "samples.jsonl", out=folder / "runs" / name, quiet=True
        )
    return folder


def shell_examples(page):
    found = FENCE.findall(page.read_text())
    return [code for left_out, label, code in found if label == "sh" and not left_out]


@pytest.mark.parametrize("page", list(filter(shell_examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_shell_examples_run_in_order(page, desk, tmp_path):
    """Every model is a scripted one, and the bundled suite stands in for those to be downloaded."""
    shutil.copytree(desk, tmp_path, dirs_exist_ok=True)
    script = re.sub(
        r"(?<= )humaneval(-plus)?(?= )", "humaneval-mini", "".join(shell_examples(page))
    )
    with ScriptedServer(answer) as server:
        script = re.sub(r" --base-url \S+", "", script)
        script = re.sub(r"(?m)^proctor run \S+", rf"\g<0> --base-url {server.url}", script)
        script = script.replace(" --judge ", f" --judge-base-url {server.url} --judge ")
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-exc", script],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("line", command_lines())
def test_a_command_line_parses(line):
    arguments = shlex.split(line, comments=True)
    name = "praison" if _cli._is_praison_line(arguments) else arguments.pop(0)
    assert not _cli._load(name).make_context(name, arguments).args


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_public_name_loads_and_is_documented():
    manual = (ROOT / "docs/reference/runs.md").read_text()
    for name in set(proctor.__all__) - {"__version__"}:
        assert getattr(proctor, name)
        assert f"`{name}`" in manual
