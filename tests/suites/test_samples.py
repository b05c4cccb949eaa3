import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor._core.errors import InputError
from proctor._core.task import Task
from proctor._tasks.load import load_suite
from proctor._tasks.samples.reading import read_samples
from proctor._tasks.suite import suite_of, task_finder

SUITE = suite_of("mine", [Task("Mbpp/2", "p"), Task("Mbpp/3", "q")])
ROWS = [
    {"task_id": "Mbpp/3", "completion": "    return 1\u2028\n", "note": [1]},
    {"task_id": "Mbpp/2", "solution": "é"},
    {"task_id": "Mbpp/3", "reply": ""},
]
CLEAN = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "samples.jsonl"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        samples, warnings = read_samples(path, SUITE, **options)
        return list(samples), warnings

    return read


def test_samples_keep_their_order_form_and_other_fields(read):
    samples, warnings = read(CLEAN)
    assert [(s.task_id, s.index, s.form, s.reply.text, s.extra) for s in samples] == [
        ("Mbpp/3", 0, "completion", "    return 1\u2028\n", {"note": [1]}),
        ("Mbpp/2", 0, "solution", "é", {}),
        ("Mbpp/3", 1, "reply", "", {}),
    ]
    assert warnings == []
    assert {sample.form for sample in read(CLEAN, extract=True)[0]} == {"reply"}


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress(CLEAN.encode(), mtime=0),
        "\ufeff" + CLEAN.replace("}\n", "}\r\n\r\n"),
        CLEAN.replace("}\n", "}\n\ufeff"),
        CLEAN.rstrip(),
        json.dumps(ROWS, indent=2),
        "".join(json.dumps(row, indent=2) for row in ROWS),
        CLEAN.replace('"Mbpp/2"', "2").replace('"Mbpp/3"', '"3"'),
        CLEAN.replace('"Mbpp/2"', "2.0").replace('"Mbpp/3"', '" mbpp/3"'),
        CLEAN.replace("task_id", "Task ID").replace("solution", "Solution"),
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(read, saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + '{"task_id": "Mbpp/9", "reply": ""}', "line 4: mine has no task 'Mbpp/9'"),
        ('{"task_id": "HumanEval/2", "reply": ""}', "line 1: .* for another suite"),
        (CLEAN + '\n{"task_id": 2, "reply": "cut', "line 5: this is not valid JSON"),
        (json.dumps(ROWS)[:-1], "ends before its closing"),
        ('{"id": 2, "reply": ""}', "needs a 'task_id'. This row has: 'id', 'reply'"),
        ('{"task_id": 2, "output": ""}', "needs text in .* 'output'"),
        ('{"task_id": 2, "completion": null}', "'completion' \\(null\\)"),
        ('{"task_id": 2, "completion": NaN}', "text of one sample"),
        ('{"task_id": 2, "completion": ["a", "b"]}', "text of one sample"),
        ('{"task_id": 2, "completion": "a", "reply": "b"}', "both a 'completion' and a 'reply'"),
        ('{"task_id": 2, "reply": "a", "reply": "b"}', "'reply' appears twice"),
        ('{"task_id": true, "reply": "a"}', "should be text or a number"),
        ('"text"', "expected keys and values"),
        ("\n\n", "holds no samples"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged gzip"),
    ],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(InputError, match=rf"samples\.jsonl.*{message}"):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*gone: No such file"):
        read_samples(tmp_path / "gone", SUITE)


def test_a_loose_id_that_fits_two_tasks_finds_neither():
    find = task_finder(suite_of("s", [Task(id, "p") for id in ("A/1", "B/1", "a/1", "A/2", "2")]))
    assert [find(id) and find(id).id for id in (1, "a/1", "b/1", 2)] == [None, "a/1", "B/1", "2"]


def test_chat_replies_given_as_completions_get_a_hint(data, tmp_path):
    suite = load_suite("humaneval")
    replies = gzip.decompress(
        (data / "samples/humaneval.qwencoder-turbo.replies.jsonl.gz").read_bytes()
    )
    path = tmp_path / "chat.jsonl"
    path.write_bytes(replies.replace(b'"reply":', b'"completion":'))
    assert "--extract" in read_samples(path, suite)[1][0]
    assert read_samples(path, suite, extract=True)[1] == []
    assert read_samples(data / "samples/humaneval.qwen3-0.6b.jsonl.gz", suite)[1] == []


@given(st.lists(st.text(st.characters(exclude_categories=())), min_size=1, max_size=4))
def test_any_text_arrives_unchanged(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    lines = [json.dumps({"task_id": 2, "completion": text}) for text in texts]
    path.write_text("\n".join(lines))
    arrived = [sample.reply.text for sample in read_samples(path, SUITE)[0]]
    assert arrived == [json.loads(line)["completion"] for line in lines]
