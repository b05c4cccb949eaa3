import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from proctor._tasks.load import load_suite

CHECK = Path(__file__).parents[2] / "benchmarks" / "ray_node_loss.py"


@pytest.mark.usefixtures("data")
@pytest.mark.skipif(not all(map(shutil.which, ("unshare", "ip"))), reason="needs unshare and ip")
def test_a_node_that_dies_in_mid_run_changes_no_verdict(tmp_path):
    # The pause keeps the run going for long enough that the node dies in the middle of it.
    pause = "\nimport time; time.sleep(0.04)"
    rows = [
        {"task_id": task.id, "solution": solution + pause}
        for task in load_suite("humaneval").tasks[:70]
        for solution in (task.reference, task.starter)
    ]
    samples = tmp_path / "samples.jsonl"
    samples.write_text("\n".join(map(json.dumps, rows)))
    result = subprocess.run(
        [sys.executable, CHECK, samples], capture_output=True, text=True, timeout=240
    )
    assert result.returncode == 0, result.stdout + result.stderr
    outcome = json.loads(result.stdout)
    assert (outcome["stored"], outcome["same_verdict"], outcome["unscored"]) == (140, 140, 0)
    assert outcome["lost_blob_is_sent_again"]
    assert outcome["project_passes"]
    assert outcome["cancelled_sample_stops"]
