"""A run whose texts stay in the store gives what one that is read whole does."""

import pytest

import proctor
from proctor._results.export.exports import FORMATS
from proctor._store import read_record, reader


@pytest.fixture
def run(suite, samples):
    proctor.keygen("k.key")
    file = samples(*[(f"t{n % 4}", f"print('said {n}')\ndef f(): return {n}") for n in range(8)])
    return proctor.grade(suite, file, out="run", key="k.key")


def outputs():
    record = read_record("run")
    exports = {name: "".join(export(record)) for name, export in FORMATS.items()}
    return (
        exports,
        proctor.report("run", out="report.html").read_text(),
        repr(proctor.compare("run", "run")),
    )


def test_every_output_is_the_same(run, monkeypatch):
    whole = outputs()
    monkeypatch.setattr(reader, "WHOLE_CHARACTERS", 0)
    assert not any(hasattr(sample.reply, "text") for sample in read_record("run").samples)
    assert outputs() == whole
    assert "said 7" in whole[0]["jsonl"]
    assert proctor.verify("run", key="k.pub", regrade=True).ok
    assert [row["stdout"] for row in proctor.regrade("run").samples] == [
        f"said {n}\n" for n in range(8)
    ]


def test_a_changed_text_is_still_noticed(run, monkeypatch):
    monkeypatch.setattr(reader, "WHOLE_CHARACTERS", 0)
    path = run.path / "run.db"
    path.write_bytes(path.read_bytes().replace(b"said 7", b"said 9"))
    assert not proctor.verify("run").ok
