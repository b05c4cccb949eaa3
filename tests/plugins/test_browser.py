import socket

import pytest

from proctor._core.errors import SetupError
from proctor._core.job import Limits
from proctor._core.task import Task
from proctor._sandbox import open_sandbox
from proctor._verifiers.pages.html import Html
from proctor._verifiers.pages.svg import Svg

HELLO = Task("t", "Greet the world.", expected="Hello World")
ANYTHING = Task("t", "Make a page.")
DRAWING = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 90 90">{}</svg>'


def page(body):
    return f"<!DOCTYPE html>\n<html><head><title>T</title></head><body>{body}</body></html>"


def grader(evaluator, sandbox):
    try:
        version = evaluator.prepare(sandbox, [])
    except SetupError as error:
        pytest.skip(str(error))

    def grade(task, reply, seconds=5):
        return evaluator.grade(task, evaluator.extract(task, reply), sandbox, Limits(seconds))

    grade.version, grade.warnings = version, evaluator.warnings
    return grade


@pytest.fixture(scope="module")
def html(sandbox):
    return grader(Html(), sandbox)


@pytest.fixture(scope="module")
def svg(sandbox):
    return grader(Svg(), sandbox)


@pytest.fixture(scope="module")
def html_under_landlock():
    sandbox = open_sandbox("landlock")
    yield grader(Html(), sandbox)
    sandbox.close()


def test_a_page_in_three_files_is_scored_as_a_visitor_sees_it(html):
    body = '<link rel="stylesheet" href="a.css"><h1></h1><script src="a.js"></script>'
    script = """localStorage.who = "World"; alert("hi");
        setTimeout(() => document.querySelector("h1").append(`Hello ${localStorage.who}`), 200);"""
    style = "h1 { text-transform: uppercase }"
    grade = html(HELLO, f"```html\n{page(body)}\n```\n```css\n{style}\n```\n```js\n{script}\n```")
    assert (grade.verdict, grade.score, grade.ran_only) == ("passed", 100, False)
    assert grade.screenshot.startswith(b"\x89PNG")


def test_flaws_and_errors_cost_their_weights(html):
    grade = html(ANYTHING, "<div>Hi<img src='https://example.invalid/a.png'><script>no()</script>")
    assert grade.weighing.parts == {"structure": 0, "browser": 85}
    assert (grade.verdict, grade.score) == ("wrong_answer", round(85 * 40 / 55, 1))
    assert "no is not defined" in grade.feedback[0].message


def test_text_that_is_hidden_is_not_the_expected_text(html):
    grade = html(HELLO, page("<p>Hello Word</p><p hidden>Hello World</p>"))
    assert (grade.verdict, grade.failure.actual) == ("wrong_answer", "Hello Word")
    assert grade.score < 70


def test_a_blank_page_fails(html):
    grade = html(ANYTHING, page("<style>body { background: black }</style><canvas></canvas>"))
    assert (grade.verdict, grade.message) == ("wrong_answer", "The page is blank")


def test_a_page_that_hangs_times_out(html):
    loop = "const end = Date.now() + 60000; while (Date.now() < end);"
    assert html(ANYTHING, page(f"Hi<script>{loop}</script>"), seconds=0.7).verdict == "timeout"


@pytest.mark.parametrize("confined", ["html", "html_under_landlock"])
def test_a_page_reaches_no_listener_and_no_file(confined, request, tmp_path):
    canary = tmp_path / "canary.js"
    canary.write_text("document.body.append('LEAKED')")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        at, udp_at = (f"127.0.0.1:{s.getsockname()[1]}" for s in (tcp, udp))
        body = f"""Hello World <img src="http://{at}/"><link rel="preconnect" href="http://{at}">
            <script src="{canary.as_uri()}"></script>
            <script>new WebSocket("ws://{at}/")</script>
            <script>fetch("http://{at}/"); navigator.sendBeacon("http://{at}/")</script>
            <script>
                const urls = ["stun:{udp_at}", "turn:{at}?transport=tcp"];
                const iceServers = [{{urls, username: "a", credential: "b"}}];
                const peer = new RTCPeerConnection({{iceServers}});
                peer.createDataChannel("a"); peer.setLocalDescription();
            </script>"""
        grade = request.getfixturevalue(confined)(Task("t", "", expected="LEAKED"), page(body))
        assert grade.failure.actual == "Hello World"
        tcp.setblocking(False)
        with pytest.raises(BlockingIOError):
            tcp.accept()
        with pytest.raises(BlockingIOError):
            udp.recv(1, socket.MSG_DONTWAIT)


def test_the_run_is_told_what_confines_a_page(html_under_landlock):
    assert "confined by Chromium's" in html_under_landlock.version
    assert "outside Proctor's sandbox" in html_under_landlock.warnings[0]


def test_a_drawing_of_one_colour_is_not_blank(svg):
    grade = svg(ANYTHING, DRAWING.format('<rect width="90" height="90" fill="red"/>'))
    assert (grade.verdict, grade.score, grade.ran_only) == ("passed", 100, True)


def test_a_drawing_with_nothing_in_view_fails(svg):
    assert svg(ANYTHING, DRAWING.format('<circle cx="900" r="5"/>')).message == "The page is blank"


def test_a_drawing_must_be_xml(svg):
    assert svg(ANYTHING, DRAWING.format('<circle r="5">')).verdict == "compile_error"


def test_a_missing_browser_is_not_a_failed_page(sandbox, monkeypatch, tmp_path):
    monkeypatch.setenv("PROCTOR_CHROMIUM", str(tmp_path / "chromium"))
    with pytest.raises(SetupError, match="apt install chromium"):
        Html().prepare(sandbox, [])
