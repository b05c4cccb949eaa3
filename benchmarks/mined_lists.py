"""The fixes behind SWE-bench's tasks, mined, beside the published lists of their tests.

python benchmarks/mined_lists.py CLONE_OF_PYTEST

PROCTOR_DATA has the data set.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

import proctor
from proctor._core.grade import GradingSettings
from proctor._core.stopping import Stop
from proctor._graders.local import LocalGrading
from proctor._mining.deciding import DroppedError
from proctor._mining.history import Change
from proctor._mining.miner import COMMIT_SECONDS, Miner
from proctor._mining.suite_file import SuiteFile
from proctor._roots.installer import InstallOptions
from proctor._trees.git import git_line

TASKS = 10


def fix_of(clone, task):
    """The commit that took its pull request."""
    number = task.id.rpartition("-")[2]
    pattern = f"--grep=^Merge pull request #{number} |\\(#{number}\\)$"
    if not (found := git_line(clone, "log", "-E", pattern, "--format=%H %cs %P", "HEAD")):
        return None
    hash, date, *parents = found.split("\n")[-1].split()
    paths = git_line(clone, "diff-tree", "-r", "--name-only", parents[0], hash).split("\n")
    return Change(hash, date, "", tuple(parents), task.prompt, tuple(paths))


clone = Path(sys.argv[1]).resolve()
tasks = [t for t in proctor.load_suite("swe-bench-verified").tasks if t.tags[0] == "pytest"]
fixes = [(task, fix) for task in tasks if (fix := fix_of(clone, task))][:TASKS]
grading, same = LocalGrading(GradingSettings(), install=InstallOptions(quiet=True)), 0
with tempfile.TemporaryDirectory() as folder, closing(grading):
    miner = Miner(clone, SuiteFile(Path(folder, "a.yaml")), grading, None, None, COMMIT_SECONDS)
    for task, fix in fixes:
        try:
            found = miner.mine(fix, Stop()).fail_to_pass
        except DroppedError as error:
            print(f"{task.id}: dropped, as {error.reason}. {error.detail:.600}")
            continue
        # The published names end at their first space.
        ours = {name.replace("::()", "").partition(" ")[0] for name in found}
        theirs = {name.partition(" ")[0] for name in task.project.instance.fail_to_pass}
        same += ours == theirs
        print(f"{task.id}: {len(ours & theirs)} in both, only ours {sorted(ours - theirs)[:5]},")
        print(f"  only theirs {sorted(theirs - ours)[:5]}")
print(f"{same} of {len(fixes)} have the published list")
