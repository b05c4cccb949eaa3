"""SWE-bench in light environments, held to the published verdicts. Each step takes hours.

    python benchmarks/swe_bench.py STEP FOLDER [GLOB ...]

STEP is `references`, `codex`, `aider`, `replay` or `time`. FOLDER keeps the runs, which resume.
PROCTOR_DATA has the data sets and a clone of each project. PROCTOR_TEST_DATA has the samples.
"""

import gzip
import json
import os
import shlex
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

import proctor
from proctor._core.grade import GradingSettings, Submission
from proctor._graders.local import LocalGrading

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scripted_server import ScriptedServer
from scripted_turns import shell_call, steps_taken, turn

DATA = Path(os.environ.get("PROCTOR_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
VERIFIED, LITE = "swe-bench-verified", "swe-bench-lite"
PLAIN = {
    "django": "python tests/runtests.py",
    "sympy": "python bin/test",
    "pytest": "python -m pytest",
}


def samples(name):
    with gzip.open(DATA / "samples" / f"swe-bench.{name}.jsonl.gz", "rt") as file:
        return [json.loads(line) for line in file]


def grade(suite, rows, out, globs):
    """matplotlib runs only in its images."""
    out.mkdir(parents=True, exist_ok=True)
    kept = (json.dumps(row) for row in rows if "matplotlib" not in row["instance_id"])
    (file := out.with_suffix(".jsonl")).write_text("\n".join(kept))
    prepare(suite, globs or [row["instance_id"] for row in rows])
    return proctor.grade(suite, file, out=out, task=globs).samples


def prepare(suite, globs):
    """Apart from the run, so that no image is pulled."""
    proctor.prepare(suite, task=[glob for glob in globs if "matplotlib" not in glob])


def references(out, globs):
    tasks = proctor.load_suite(VERIFIED).tasks
    rows = [{"instance_id": task.id, "model_patch": task.reference} for task in tasks]
    rows = grade(VERIFIED, rows, out, globs)
    for row in rows:
        if not row["passed"]:
            print(row["task_id"], " ".join(row["message"].split())[:400])
    print(f"{sum(row['passed'] for row in rows)} of {len(rows)} references resolve")


def agreement(rows, published):
    scored = [row for row in rows if row["verdict"] not in ("harness_error", "model_error")]
    differing = [row for row in scored if row["passed"] != published[row["task_id"]]]
    for row in differing:
        print(row["task_id"], row["verdict"], row["set_aside"], row["message"][:400])
    print(f"{len(scored) - len(differing)} of {len(scored)} scored rows agree, of {len(rows)}")


def codex(out, globs):
    given = samples("codex-gpt-5.5.patches")
    agreement(grade(VERIFIED, given, out, globs), {r["instance_id"]: r["published"] for r in given})


def aider(out, globs):
    """Every second row, of the projects that need no compiler."""
    light = [
        r
        for r in samples("aider.patches")
        if not r["instance_id"].startswith(("astropy", "matplotlib", "scikit"))
    ]
    given = light[::2][-105:]
    agreement(grade(LITE, given, out, globs), {r["instance_id"]: r["published"] for r in given})


def replay(out, globs):
    runs = samples("gemini-3-pro.steps")
    chosen = {
        r["task_id"]: r
        for name in ("django", "sympy")
        for r in [r for r in runs if r["task_id"].startswith(name)][:20]
    }
    prompts = {
        t.prompt.rstrip(): t.id for t in proctor.load_suite(VERIFIED).tasks if t.id in chosen
    }

    def script(request):
        id = next(
            id for text, id in prompts.items() if request.messages[0]["content"].startswith(text)
        )
        steps = [step["commands"] for step in chosen[id]["steps"] if step["commands"]]
        if (at := steps_taken(request)) == len(steps):
            return turn(request, "Done.")
        return turn(request, calls=[shell_call(request, command) for command in steps[at]])

    with ScriptedServer(script) as server:
        options = {"agent": "basic", "concurrency": 2, "out": out}
        prepare(VERIFIED, globs or chosen)
        run = proctor.run(
            VERIFIED, "replay", base_url=server.url, task=globs or [*chosen], **options
        )
    agreement(run.samples, {id: run["published"] for id, run in chosen.items()})


def time_(out, globs):
    """Each task is new to the grader. The plain command has a fresh checkout that is ready."""
    by_project = defaultdict(list)
    for task in proctor.load_suite(VERIFIED).tasks:
        by_project[task.tags[0]].append(task)
    grading = LocalGrading(GradingSettings(), workers=1)
    for project in globs or ("django", "sympy", "sphinx", "pytest", "xarray"):
        ours, plain = [], []
        tasks = by_project[project][:: len(by_project[project]) // 6][1:6]
        grading.prepare(tasks)
        for task in tasks:
            started = time.perf_counter()
            # Not the reference itself, whose run would also be kept.
            grade = grading.grade(Submission(task, f"{task.reference}\n", "patch"))
            took = time.perf_counter() - started
            if not grade.passed:
                continue
            with grading.shell(task) as shell:
                patches = {
                    "a": task.reference.encode(),
                    "b": task.project.instance.test_patch.encode(),
                }
                folder = shell.put_aside(patches)
                assert not shell.run(f"git apply {folder}/a {folder}/b", 60).status
                started = time.perf_counter()
                shell.run(
                    f"{PLAIN[task.project.runner]} {shlex.join(task.project.runner_args)}", 1800
                )
                plain.append(time.perf_counter() - started)
            ours.append(took)
        means = statistics.mean(ours), statistics.mean(plain)
        print(
            f"{project}: {means[0]:.1f} s beside {means[1]:.1f} s, {means[0] / means[1]:.2f} times"
        )
    grading.close()


if __name__ == "__main__":
    step, folder, *globs = sys.argv[1:]
    steps = {
        "references": references,
        "codex": codex,
        "aider": aider,
        "replay": replay,
        "time": time_,
    }
    steps[step](Path(folder, step), globs)
