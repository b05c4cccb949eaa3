"""Applying a prediction as the harness does: by the first of several ways that works."""

from contextlib import suppress

from proctor._answers.edits.kinds import EditError
from proctor._core.errors import HarnessError
from proctor._core.files import Changes
from proctor._core.job import Ending
from proctor._core.root import Root
from proctor._core.text import clip
from proctor._trees.patches import applied
from proctor._trees.trees import check_paths
from proctor._verifiers.project.agent_shell import project_shell
from proctor._verifiers.project.trial import Trials
from proctor._verifiers.shell import WorkspaceShell

_NO_PATCH_PROGRAM = 97
_APPLY = f"""\
clean() {{ git reset --quiet --hard && git clean --quiet -fd; }}
git apply "$PATCH" && exit
git update-index -q --refresh
git apply --3way "$PATCH" >/dev/null 2>&1 && exit
clean; git apply --reject "$PATCH" >/dev/null 2>&1 && exit
command -v patch >/dev/null || exit {_NO_PATCH_PROGRAM}
clean; patch --batch --forward --fuzz=5 --no-backup-if-mismatch -p1 -i "$PATCH" && exit
clean; git apply --reverse --check "$PATCH" 2>/dev/null
"""


def apply_in(shell: WorkspaceShell, patch: bytes) -> None:
    """Confined, as GNU patch does as a patch tells it. Raises EditError."""
    path = f"{shell.put_aside({'patch.diff': patch})}/patch.diff"
    done = shell.run_with(_APPLY, 120, {"PATCH": path})
    if done.status == _NO_PATCH_PROGRAM:
        raise HarnessError("This patch needs GNU patch. To install it: apt install patch")
    if done.status or done.ending is not Ending.EXITED:
        raise EditError(clip(" ".join(done.text.split()), 600))


def changes_of(patch: bytes, trials: Trials) -> Changes:
    """Raises EditError."""
    files = trials.space.files
    with suppress(ValueError):
        return _checked(applied(files, patch))
    with project_shell(trials.workspaces, Root()) as shell:
        apply_in(shell, patch)
        exact = shell.hand_in().answer.encode(errors="surrogateescape")
    try:
        return _checked(applied(files, exact)) if exact else {}
    except ValueError as error:
        raise EditError(str(error)) from None


def _checked(changes: Changes) -> Changes:
    check_paths([path for path, new in changes.items() if new is not None])
    return changes
