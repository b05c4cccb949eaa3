import json
import marshal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor._core.errors import InputError
from proctor._core.message import Message
from proctor._core.task import Calls, Case
from proctor._tasks.load import load_suite
from proctor._tasks.rows import tasks_from_rows

SUITE = """\
config: {temperature: 0, max_tokens: 512, language: Go, timeout: 9}
tests:
  - name: hello
    language: python
    prompt: Write Python hello world
    expected: Hello World
    tags: easy, short
  - name: slug
    prompt: |
      Write slug(text).
      Café is a word.
    entry_point: slug
    tests: |
      assert slug("A b") == "a-b"
    shared_process: yes
  - prompt: Sum the integers
    timeout: 2.5
    cases: [{input: "1 2\\n", output: 3}]
"""


@pytest.fixture
def load(tmp_path):
    def load(content, name="tests.yaml"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_suite(path)

    return load


def test_keys_become_tasks_and_config_becomes_defaults(load):
    suite = load(SUITE)
    hello, slug, unnamed = suite.tasks
    assert (suite.info.id, suite.sampling) == ("tests", {"temperature": 0, "max_tokens": 512})
    assert (hello.language, hello.expected, hello.timeout) == ("python", "Hello World", 9)
    assert hello.tags == ("easy", "short")
    assert (slug.language, slug.shared_process) == ("go", True)
    assert slug.prompt == "Write slug(text).\nCafé is a word.\n"
    assert (unnamed.id, unnamed.timeout, unnamed.cases) == ("test_3", 2.5, (Case("1 2\n", "3"),))
    assert suite.warnings == ()


@pytest.mark.parametrize(
    "typed",
    ["42", "no", "1.10", "12:30", "007", "True", "None", "2024-01-02", "[1,  2]", "{'a': 1}", "0"],
)
def test_expected_is_the_text_as_typed(load, typed):
    (task,) = load(f"\ufeff- prompt: é\r\n  expected: {typed}\r\n").tasks
    assert task.expected == typed


@pytest.mark.parametrize("typed", ["42", "1.10", "1e3", "false", "0", "[1, 2]"])
def test_expected_in_json_is_the_text_as_typed(load, typed):
    (task,) = load(f'{{"tests": [{{"prompt": "p", "expected": {typed}}}]}}', "t.json").tasks
    assert task.expected == typed


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SUITE,
        SUITE.replace("\n", "\r\n"),
        SUITE.replace("\n", "\r"),
        f"# A title\n---\n\n{SUITE}...\n",
        SUITE.replace("prompt:", "Prompt:").replace("entry_point", "Entry-Point"),
        SUITE.replace("tests:\n  - name: hello", "Tests:\n  -\n  - name: hello"),
        SUITE.replace("timeout: 2.5", 'timeout: "2.5"\n    model: null'),
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(load, saved):
    assert load(saved).info == load(SUITE).info


def test_yaml_json_and_json_lines_give_one_hash(load):
    tests = [{"name": "a", "prompt": "p 😀", "expected": "1"}, {"name": "b", "prompt": "q"}]
    hashes = {
        load("- {name: a, prompt: p 😀, expected: 1}\n- {name: b, prompt: q}").info.hash,
        load(json.dumps({"tests": tests}, indent="\t"), "t.json").info.hash,
        load(json.dumps(tests), "t.json").info.hash,
        load("\n".join(map(json.dumps, tests)), "t.jsonl").info.hash,
        load("\n".join(map(json.dumps, tests)), "no-suffix").info.hash,
    }
    assert len(hashes) == 1
    assert (
        load("- {name: a, prompt: p 😀, expected: 2}\n- {name: b, prompt: q}").info.hash
        not in hashes
    )


def test_a_task_holds_only_built_in_types(load):
    test = '{"name": 1.10, "prompt": "p", "timeout": 2.5, "tolerance": 0.5, "tags": [1]}'
    for name in ("t.json", "t.yaml"):
        (task,) = load(test, name).tasks
        assert marshal.loads(marshal.dumps(vars(task))) == vars(task)
        assert task.id == "1.10"


def test_config_reaches_rows_in_a_benchmarks_format(load):
    suite = load("config: {timeout: 9}\ntests: [{task_id: a, prompt: p, entry_point: f, test: t}]")
    assert suite.tasks[0].timeout == 9


def test_anchors_and_merges(load):
    suite = load(
        "tests:\n- &first {name: a, prompt: p, language: c}\n- {name: b, <<: *first, language: go}"
    )
    assert [(task.id, task.prompt, task.language) for task in suite.tasks] == [
        ("a", "p", "c"),
        ("b", "p", "go"),
    ]


def test_calls_are_data_not_text(load):
    (task,) = load(
        "- prompt: p\n  entry_point: f\n  calls:\n"
        "  - {args: [1, '1', no, 007, [2.5, true]], returns: {a: null}}\n"
        "  - {args: 5, returns: null}\n"
    ).tasks
    arguments, results = "[[1, '1', 'no', '007', [2.5, True]], [5]]", "[{'a': None}, None]"
    assert (task.language, task.calls) == ("python", (Calls("cases", arguments, results),))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "- prompt: p\n  expcted: 1",
            "line 2: 'expcted' is not a key here. Did you mean 'expected'",
        ),
        ("- promt: p", "line 1: 'promt' is not a key here. Did you mean 'prompt'"),
        ("- prompt: p\n  expected_output: 1", "Did you mean 'expected'"),
        ("- prompt: p\n  test: assert f()", "Did you mean 'tests'"),
        ("test:\n- prompt: p", "line 1: 'test' is not a key here. Did you mean 'tests'"),
        ("config:\n  temprature: 1\ntests: [{prompt: p}]", "line 2: .* 'temperature'"),
        ("config: {api_key: sk-1}\ntests: [{prompt: p}]", "cannot set a URL or a key"),
        ("- name: a\n- name: b", "line 1: 'prompt' is missing"),
        ("- prompt: ' '", "'prompt' is empty"),
        (
            "- {name: a, prompt: p}\n- {name: a, prompt: q}",
            "line 2: .*'a' is already used .*line 1",
        ),
        ("- prompt: p\n  prompt: q", "line 2: the key 'prompt' is already on line 1"),
        ("- prompt: p\n  Prompt: q", "two of these keys mean the same"),
        ("- prompt: p\n  expected: #fff", "line 2: 'expected' has no value"),
        ("- prompt: p\n  expected:\n  - a\n  - b", "line 2: 'expected' should be text"),
        ("- prompt: p\n  tests: [{'input': 1, 'output': 2}]", "line 2: 'tests' should be code"),
        ("- {prompt: p, match: chrf, language: go, expected: e}", "chrf, which needs"),
        ("- prompt: p\n  tests:", "line 2: 'tests' has no value"),
        ("- prompt: p\n  timeout: 1,5", "line 2: 'timeout' should be a valid number.*'1,5'"),
        ("- prompt: p\n  timeout: 0", "'timeout' should be greater than 0"),
        ("- prompt: p\n  match: fuzzy", "line 2: 'match' should be 'contains'"),
        ("- {prompt: p, match: regex, expected: '('}", "not a regular expression"),
        ("- prompt: p\n  cases:\n  - input: 1", "line 3: 'output' is missing"),
        (
            "- {prompt: p, calls: [{args: 1, returns: 1}]}",
            "needs a Python task with an 'entry_point'",
        ),
        ("- prompt: Note: this\n", "line 1: this is not valid YAML.*needs quotes"),
        ("tests:\n\t- prompt: p", "line 2: .*spaces, not tabs"),
        ("- name:\xa0a\n  prompt: p", "line 2: .*no-break spaces"),
        ("```yaml\n- prompt: p\n```", "line 1: .*Markdown fence"),
        ("- {task_id: a, entry_point: f, test: t}", "'prompt' is missing"),
        (
            "- {task_id: a, entry_point: f, test: t, prompt: 'def f(:', canonical_solution: ' 1'}",
            "'prompt' is not valid Python",
        ),
        ("- {task_id: a, entry_point: f, test: t, prompt: p, language: go}", "is for Python"),
        ("- prompt: !important thing", "starts with '!' needs quotes"),
        ("- prompt: *bold*", "line 1: .*needs quotes"),
        ("- prompt: a\x00", "line 1: YAML does not allow the character U\\+0000"),
        ("- prompt: p\n- prompt: é".encode("cp1252"), "line 2: this is not UTF-8"),
        ("", "holds no tests"),
        ("tests: []", "holds no tests"),
        ("config: {seed: 1}", "holds no tests"),
        ("just prose", "expected keys and values"),
        ("tests: [{prompt: p}]\n---\ntests: [{prompt: q}]", "line 3: a second suite"),
        ("- {task_id: a, completion: x}", "a row of a samples file"),
    ],
)
def test_a_fault_is_named_with_its_line(load, content, message):
    with pytest.raises(InputError, match=message) as caught:
        load(content)
    assert "tests.yaml" in str(caught.value)
    assert "sk-1" not in str(caught.value)


def test_keys_without_effect_earn_one_warning(load):
    suite = load("config: {top_k: 5}\ntests: [{prompt: p, author: x, description: d}]")
    (warning,) = suite.warnings
    assert warning.endswith("these keys have no effect: 'author', 'top_k'.")


def test_inferencebench_spec(tmp_path, load):
    rows = [
        {"task_id": "a", "prompt": "def f(x):\n", "tests": "assert f(1)", "entry_point": ""},
        {"task_id": 7, "prompt": "Write g.", "tests": "assert g()", "canonical_solution": "g = id"},
    ]
    for folder in ("benchmarks", "datasets"):
        (tmp_path / folder).mkdir()
    (tmp_path / "datasets/rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    spec = (
        "benchmark_id: code.generation.mine\nsuite_version: 2.1.0\nmodality: code\n"
        "dataset: {id: x, path: rows.jsonl}\nwarmup: {discard_runs: 0}\n"
        "scoring: pass_at_k\nk: 5\ntimeout_s: 7.0\n"
    )
    suite = load(spec, "benchmarks/spec.yaml")
    code, prose = suite.tasks
    assert (suite.info.id, suite.info.version, suite.ks) == (
        "code.generation.mine",
        "2.1.0",
        (1, 5),
    )
    assert (code.starter, code.entry_point, code.timeout) == ("def f(x):\n", None, 7)
    assert (prose.id, prose.prompt, prose.reference) == ("7", "Write g.", "g = id")
    assert prose.starter == '"""\nWrite g.\n"""\n'
    assert str(tmp_path / "datasets/rows.jsonl") in suite.sources
    with pytest.raises(InputError, match="line 4: 'path' names no file"):
        load(spec.replace("rows.jsonl", "gone.jsonl"), "benchmarks/spec.yaml")


def test_rows_given_as_dicts_name_the_bad_one():
    assert tasks_from_rows([{"prompt": "p", "expected": 42}])[0].expected == "42"
    with pytest.raises(InputError, match="task 2: 'prompt' is missing"):
        tasks_from_rows([{"prompt": "p"}, {"name": "x"}])


@given(
    st.integers(0, len(SUITE)),
    st.integers(0, 9),
    st.text("-:[]{}&*!|>'\"#%,?\\ \t\n<a1", max_size=6),
)
def test_a_damaged_file_loads_or_gets_a_message(tmp_path_factory, at, cut, typed):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_text(SUITE[:at] + typed + SUITE[at + cut :], encoding="utf-8")
    try:
        outcome = load_suite(path).sources[0]
    except InputError as error:
        outcome = str(error)
    assert "damaged.yaml" in outcome


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)
_FORMATS = [
    {"prompt": "p", "name": "n", "cases": [], "tags": [], "timeout": 1, "calls": [], "task_id": 1},
    {"task_id": 1, "prompt": "p", "entry_point": "f", "test": "t", "canonical_solution": "c"},
    {"task_id": 1, "text": "p", "code": "c", "test_list": ["t"], "test_imports": []},
    {"task_id": 1, "prompt": "p", "entry_point": "f", "canonical_solution": "c", "atol": 0}
    | {"base_input": [[1]], "plus_input": []},
    {"id": 1, "description": "d", "starter_code": "def f(x):"}
    | {"test_list": [{"input": "1", "output": [1]}]},
]


@pytest.mark.parametrize("row", _FORMATS)
@given(data=st.data())
def test_any_value_in_any_field_loads_or_gets_a_message(row, data):
    damaged = row | {data.draw(st.sampled_from(sorted(row))): data.draw(_JSON)}
    try:
        outcome = len(tasks_from_rows([damaged]))
    except InputError as error:
        outcome = str(error)[:7]
    assert outcome in (1, "task 1:")


@pytest.mark.parametrize(
    "prompt",
    [
        "\n  - role: user\n    content: 1.10\n  -\n  - {role: assistant, content: no}\n"
        "  - {role: user, content: b}",
        '[{Role: User, Content: "1.10"}, {role: assistant, content: "no"}, '
        "{role: USER, content: [{type: text, text: b}]}]",
    ],
)
def test_a_prompt_may_be_a_list_of_messages(load, prompt):
    [task] = load(f"- prompt: {prompt}").tasks
    turns = (Message("user", "1.10"), Message("assistant", "no"), Message("user", "b"))
    assert (task.prompt, task.messages) == ("b", turns)
    rows = [{"prompt": [vars(turn) for turn in turns]}]
    assert {task} == set(tasks_from_rows(rows))


@pytest.mark.parametrize("typed", ["[1, 2]", "[{a: 1}]", "{a: 1}"])
def test_a_prompt_in_brackets_that_holds_no_message_is_text(load, typed):
    [task] = load(f"- prompt: {typed}").tasks
    assert (task.prompt, task.messages) == (typed, ())


@pytest.mark.parametrize(
    ("messages", "problem"),
    [
        ("- {role: human, content: a}", "line 2: 'role' should be 'system'"),
        ("- {role: user, content: a}\n  - {role: user}", "line 3: 'content' is missing"),
        ("- {role: user, contents: a}", "line 2: .*Did you mean 'content'"),
        ("- {user: a}", "line 2: 'role' is missing"),
        ("- {role: user, content: a}\n  - b", "line 1: 'prompt' holds 'b'"),
        ("- {role: user, content: a}\n  - {role: assistant, content: b}", "line 1: .* must end"),
        ("- {role: user, content: ' '}", "line 1: 'prompt' is empty"),
        ("- {role: user, content: [{type: image_url}]}", "line 2: .* parts that are text"),
    ],
)
def test_a_bad_message_is_named_with_its_line(load, messages, problem):
    with pytest.raises(InputError, match=rf"tests\.yaml, {problem}"):
        load(f"- prompt:\n  {messages}")


def test_config_takes_the_reasoning_and_prompt_settings(load, tmp_path):
    (tmp_path / "wrap.txt").write_text("Do: {prompt}\n")
    param = '{top_k: "5", stop: ["1"], chat_template_kwargs: {enable_thinking: false}}'
    config = f"thinking-budget: 0, api: Responses, template: wrap.txt, param: {param}"
    assert load(f"config: {{{config}}}\ntests: [{{prompt: p}}]").sampling == {
        "thinking_budget": 0,
        "api": "responses",
        "template": "Do: {prompt}",
        "param": {"top_k": 5, "stop": ["1"], "chat_template_kwargs": {"enable_thinking": False}},
    }


@pytest.mark.parametrize(
    ("setting", "problem"),
    [
        ("header-env: {X-Key: HOME}", "read the environment"),
        ("param: {api_base: 'http://127.0.0.1:1'}", "not a field that a suite may set"),
        ("param: {model: dearer}", "not a field that a suite may set"),
        ("param: {mcp_servers: []}", "not a field that a suite may set"),
        ("param: {chat_template_kwargs: {chat_template: a}}", "may not hold"),
        ("param: {min_p: '0,5'}", "should be a number"),
        ("reasoning_effort: 2000", "a level such as low"),
        ("param: top_k=5", "names and values"),
        ("param: {top_k: 1e999}", "JSON cannot hold"),
        ("template: ../private.txt", "own folder"),
        ("template: link.txt", "own folder"),
        ("template: Be brief", "neither a file nor text"),
    ],
)
def test_config_refuses_bad_settings_and_those_that_reach_beyond_it(
    load, tmp_path, setting, problem
):
    (tmp_path / "private.txt").write_text("{prompt} canary")
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite" / "link.txt").symlink_to(tmp_path / "private.txt")
    with pytest.raises(InputError, match=rf"line 2: .*{problem}"):
        load(f"config:\n  {setting}\ntests: [{{prompt: p}}]", "suite/tests.yaml")
