import json
import re
from dataclasses import dataclass, replace

import pytest
from records import hostile_record, record, record_of, sample

from proctor._core.errors import InputError
from proctor._core.grade import Grade, GradingSettings, Verdict
from proctor._core.model import ModelInfo
from proctor._core.task import SuiteInfo
from proctor._results.attest.canonical import content_hash, run_digests
from proctor._results.attest.envelope import build_envelope, read_envelope, write_envelope
from proctor._results.text.redact import public_name, public_text


def shape(value):
    return {k: shape(v) for k, v in value.items()} if isinstance(value, dict) else type(value)


def test_it_has_the_fields_of_a_real_inferencebench_envelope(data):
    real = read_envelope(data.parent / "formats" / "envelope.json")
    run = record("P F")
    ours = build_envelope(
        replace(run, info=replace(run.info, model=ModelInfo("m", quantization="q4")))
    )
    assert list(ours) == list(real)
    for name in real.keys() - {"driver_options", "metrics", "signature"}:
        assert shape(ours[name]) == shape(real[name])
    assert real["metrics"].keys() - ours["metrics"].keys() == {"n_ok"}
    for envelope in (real, ours):
        hardware = envelope["hardware_fingerprint"]
        assert hardware.pop("fingerprint_sha256") == content_hash(hardware)


@pytest.mark.parametrize(
    ("created", "timestamp"),
    [
        ("2026-01-02T03:04:05.000000+00:00", "2026-01-02T03:04:05Z"),
        ("2026-01-02T03:04:05.120Z", "2026-01-02T03:04:05.120000Z"),
    ],
)
def test_awkward_values_meet_the_formats_rules(created, timestamp):
    run = record("P", created=created, suite=SuiteInfo(" s ", "ab" * 32, 1, version="2"))
    model = ModelInfo(" m\n", revision="main", engine_version=" ")
    envelope = build_envelope(replace(run, info=replace(run.info, model=model)))
    assert envelope["timestamp"] == timestamp
    assert (envelope["suite_id"], envelope["suite_version"]) == ("code.generation.s", "0.0.0")
    assert (envelope["model"]["id"], envelope["model"]["revision"]) == ("m", "unknown")
    assert envelope["engine"]["version"] == "unknown"


def test_the_file_is_the_envelope_and_is_valid_unicode(tmp_path):
    envelope = write_envelope(tmp_path, hostile_record())
    assert read_envelope(tmp_path / "envelope.json") == envelope
    assert json.dumps(envelope, ensure_ascii=False, allow_nan=False).encode()


def test_it_holds_no_url_or_local_folder():
    leak = "File '/home/secret/x.py' failed at https://me:secret@host/v1?key=secret"
    run = record_of(
        [sample(grade=Grade(Verdict.PASSED), served_model="/home/secret/tuned")],
        model="local//home/secret/tuned",
        grading=GradingSettings(
            python="/home/secret/bin/python", plugins=("secret/p.py",), judge="local/~/secret/j"
        ),
        warnings=(leak,),
        broken_tasks={"t1": leak},
    )
    envelope = build_envelope(run)
    assert not re.search("secret|home", json.dumps(envelope))
    assert envelope["warnings"] == ["File 'x.py' failed at [URL]"]
    assert envelope["model"]["id"] == "local/tuned"


@pytest.mark.parametrize("text", ["openai/gpt-4o", "local/org/model", "HumanEval/3", "1 / 2"])
def test_ordinary_names_are_not_redacted(text):
    assert public_name(text) == public_text(text) == text


def test_the_settings_sent_are_listed_once_whatever_the_seed():
    samples = [sample("t", n, sent={"temperature": 0.5, "seed": n}) for n in range(3)]
    sent = build_envelope(record_of(samples))["driver_options"]["sampling_sent"]
    assert sent == [{"temperature": 0.5, "seed": True}]


def test_a_field_added_in_a_later_release_keeps_digests_as_they_were():
    @dataclass(frozen=True)
    class LaterGrade(Grade):
        novelty: float = 1.5

    def digests(grade):
        return run_digests(record_of([sample(grade=grade)]))

    assert digests(LaterGrade(Verdict.PASSED)) == digests(Grade(Verdict.PASSED))
    assert digests(LaterGrade(Verdict.PASSED, novelty=2)) != digests(Grade(Verdict.PASSED))
    assert digests(Grade(Verdict.PASSED, screenshot=b"1")) != digests(Grade(Verdict.PASSED))


@pytest.mark.parametrize("text", ["", "[]", '{"a": 1, "a": 2}', "[" * 10**5], ids=len)
def test_what_is_not_an_envelope_is_refused(tmp_path, text):
    (tmp_path / "e.json").write_text(text)
    with pytest.raises(InputError, match="is not an envelope"):
        read_envelope(tmp_path / "e.json")
