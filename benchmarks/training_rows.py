"""Real rows of training sets, graded with the manual's flags, beside their makers' verdicts.

python benchmarks/training_rows.py kodcode CHECKOUT      of KodCode-AI/kodcode
python benchmarks/training_rows.py apps CHECKOUT         of salesforce/CodeRL
python benchmarks/training_rows.py leetcode CHECKOUT     of newfacade/LeetCodeDataset

It fails if Proctor fails an answer that they pass. `--python` must have the rows' packages.
"""

import argparse
import gzip
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import proctor


def kodcode(checkout):
    for path in sorted(checkout.glob("demo/**/trial_r1_0/data.json")):
        row = json.loads(path.read_text())
        passed = path.with_name("test_result.txt").read_text().startswith("Pass")
        # Their copy of an answer has its function renamed to the one that the tests call.
        defined = re.findall(r"(?m)^def (\w+)", row["r1_solution"])
        passed &= all(f"def {name}(" in row["r1_response"] for name in defined)
        row["test"] = row["test_code"]
        yield row, [{"reply": row["r1_response"], "published": passed}]


def apps(checkout):
    for folder in sorted(checkout.glob("data/APPS/train/*")):
        texts = {path.stem: path.read_text() for path in folder.glob("*") if path.suffix != ".pkl"}
        made = json.loads(texts["gen_solutions"])
        answers = [{"solution": each["code"], "published": each["result"] is True} for each in made]
        answers += [{"solution": own, "published": True} for own in json.loads(texts["solutions"])]
        row = {key: texts.get(key, "") for key in ("question", "starter_code", "input_output")}
        yield row, [each for each in answers if not returns_at_top_level(each["solution"])]


def returns_at_top_level(code):
    """APPS's runner wraps a program in a function. Python itself refuses such a one."""
    try:
        compile(code, "solution.py", "exec")
    except SyntaxError as error:
        return "outside function" in error.msg
    return False


def leetcode(checkout):
    with gzip.open(checkout / "data" / "LeetCodeDataset-v0.3.1-test.jsonl.gz", "rt") as lines:
        for row in map(json.loads, lines):
            yield row, [{"solution": row.pop("completion"), "published": True}]


FIELDS = {
    kodcode: "prompt=question prompt=test_info.function_declaration tests=test reference=solution",
    apps: "prompt=question prompt=starter_code cases=input_output",
    leetcode: "prompt=query prelude=prompt tests=test",
}


def main():
    readers = {reader.__name__: reader for reader in FIELDS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=readers)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--python")
    options = parser.parse_args()
    reader = readers[options.set]
    with tempfile.TemporaryDirectory() as name:
        suite, samples = Path(name, "suite.jsonl"), Path(name, "samples.jsonl")
        with suite.open("w") as tasks, samples.open("w") as answers:
            for number, (row, own) in enumerate(reader(options.checkout)):
                id = row.get("task_id") or f"{row.get('question_id', 'row')}-{number}"
                print(json.dumps({**row, "name": id}), file=tasks)
                answers.writelines(json.dumps({"task_id": id, **each}) + "\n" for each in own)
        fields = FIELDS[reader].split()
        timeout = 30 if reader is leetcode else None
        settings = {"python": options.python, "timeout": timeout, "out": f"{name}/run"}
        run = proctor.grade(suite, samples, field=fields, **settings)
        rows = list(run.samples)
    pairs = Counter((row["published"], row["passed"]) for row in rows)
    lost = [row for row in rows if row["published"] and not row["passed"]]
    for row in lost:
        print(row["task_id"], row["verdict"], row["message"][:200])
    print(f"{len(rows)} answers: both pass {pairs[True, True]}, ", end="")
    print(f"only they {len(lost)}, only Proctor {pairs[False, True]}")
    raise SystemExit(any(row["verdict"] != "harness_error" for row in lost))


if __name__ == "__main__":
    main()
