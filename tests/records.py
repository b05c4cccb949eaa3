"""Runs built by hand, for the tests of statistics and reports."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from proctor._core.grade import Failure, Feedback, Grade, GradingSettings, Machine, Verdict
from proctor._core.job import Confinement
from proctor._core.model import ModelInfo, Reply, Sampling
from proctor._core.record import Record, RunInfo, Sample
from proctor._core.task import SuiteInfo, Task
from proctor._results.attest.envelope import write_envelope
from proctor._store import Store, read_record

LETTERS = {
    "P": Verdict.PASSED,
    "F": Verdict.WRONG_ANSWER,
    "T": Verdict.TIMEOUT,
    "M": Verdict.MODEL_ERROR,
    "H": Verdict.HARNESS_ERROR,
}
HOSTILE = (
    "=1+1</script><script>window.hacked=1</script><img src=//127.0.0.1:9/x onerror=hacked=1>"
    "<!--\x1b[2J\x1b]0;title\x07\x9b[red]x[/blue]\x00\ud800\u202e]]>{{7*7}}"
)


def sample(task_id="t0", index=0, grade=None, **reply):
    return Sample(task_id, index, "reply", Reply(**{"text": "a reply", **reply}), grade)


def record_of(samples, model="model", **info):
    tasks = {s.task_id: Task(s.task_id, f"Prompt of {s.task_id}") for s in samples}
    base = RunInfo(
        id="01a2acfc-0000-7000-8000-000000000000",
        created="2026-01-02T03:04:05+00:00",
        kind="run",
        suite=SuiteInfo("suite", "ab" * 32, len(tasks)),
        model=ModelInfo(model),
        grading=GradingSettings(),
        environment=Machine(Confinement("landlock", ("files",)), {"python": "3.11.7"}),
        proctor_version="0.1.0",
        planned=len(samples),
    )
    return Record(replace(base, **info), tasks, tuple(samples))


def record(tasks, model="model", **info):
    """`record("PF PP")` has two tasks of two samples each, with a letter for each verdict."""
    samples = [
        sample(f"t{number}", index, Grade(LETTERS[letter], "" if letter == "P" else "it broke"))
        for number, letters in enumerate(tasks.split())
        for index, letter in enumerate(letters)
    ]
    return record_of(samples, model, **info)


def hostile_record():
    """Every text that a user or a model controls tries to be more than text."""
    grade = Grade(
        Verdict.WRONG_ANSWER,
        HOSTILE,
        score=40,
        failure=Failure(HOSTILE, HOSTILE, HOSTILE),
        feedback=(Feedback("error", HOSTILE),),
        details={HOSTILE: HOSTILE},
        stdout=HOSTILE,
        stderr=HOSTILE,
        code=HOSTILE,
        evaluator=HOSTILE,
        language="python",
    )
    samples = [
        replace(sample(HOSTILE, 0, grade, text=HOSTILE), extra={HOSTILE: HOSTILE}),
        sample(HOSTILE, 1, Grade(Verdict.MODEL_ERROR, HOSTILE), error=HOSTILE),
    ]
    run = record_of(
        samples,
        model=HOSTILE,
        sampling=Sampling(system=HOSTILE, template=HOSTILE, param={HOSTILE: HOSTILE}),
        suite=SuiteInfo(HOSTILE, "ab" * 32, 1),
        broken_tasks={HOSTILE: HOSTILE},
        warnings=(HOSTILE,),
    )
    return with_tasks(run, **{HOSTILE: {"tags": (HOSTILE,), "entry_point": HOSTILE[1:]}})


def with_tasks(run, **changes):
    """`with_tasks(run, t0={"tags": ("easy",)})` changes the fields of the task t0."""
    tasks = {id: replace(task, **changes.get(id, {})) for id, task in run.tasks.items()}
    return replace(run, tasks=tasks)


def at_effort(level, tokens):
    """A named run of a reasoning model, whose server refused the temperature."""
    usage = {"tokens_in": 10, "tokens_out": tokens + 100, "tokens_reasoning": tokens}
    sent = {"reasoning_effort": level}
    samples = [
        sample(f"t{n}", 0, Grade(Verdict.PASSED), cost_usd=tokens / 10_000, sent=sent, **usage)
        for n in range(2)
    ]
    sampling = Sampling(temperature=0.2, reasoning_effort=level)
    return record_of(samples, "openai/o3", name=level, sampling=sampling)


def stored(run, folder):
    """Writes it as a run's folder, with its envelope."""
    with closing(Store(Path(folder))) as store:
        store.save_info(run.info)
        store.save_tasks(dict(enumerate(run.tasks.values())))
        store.save_samples(enumerate(run.samples))
        for each in run.samples:
            if each.grade:
                store.save_grade(each, each.grade)
        store.commit()
    write_envelope(Path(folder), read_record(folder))
    return Path(folder)
