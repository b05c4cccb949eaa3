"""Runs jobs confined. It knows no language."""

import os
import sys
from collections.abc import Sequence

from proctor._core.errors import HarnessError, InputError, SetupError
from proctor._core.job import Job, Sandbox
from proctor._core.root import Image, Root
from proctor._core.text import decode
from proctor._sandbox.apparmor import apparmor_fix
from proctor._sandbox.interpreter import Interpreter, find_interpreter

CONFINING = ("bubblewrap", "landlock")
BACKENDS = ("auto", *CONFINING, "none")

_FIX = (
    "To fix it, install bubblewrap and libseccomp (apt install bubblewrap libseccomp2) or use "
    "Linux 5.13+. Or grade on another machine with --grader URL. "
    "--sandbox none runs the code unconfined."
)
# gVisor always reports this build date.
_GVISOR = "Sun Jan 10 15:06:54 PST 2016"
_FIX_UNDER_GVISOR = "None works under gVisor, so grade on another machine with --grader URL."


def open_sandbox(
    backend: str = "auto",
    *,
    python: str | None = None,
    root: Root | None = None,
    hidden: Sequence[str] = (),
    workers: int = 1,
    max_landlock_abi: int | None = None,
) -> Sandbox:
    """The first back end that runs a real job. `hidden` stays unreadable wherever it lies."""
    if backend not in BACKENDS:
        raise InputError(f"Unknown sandbox '{backend}'. Choose from {', '.join(BACKENDS)}.")
    root = root or Root()
    if root.image:
        return _in_image(root.image, root, backend, hidden, workers)
    interpreter = find_interpreter(root.python or python)
    interpreter = interpreter.within(root.venv) if root.venv else interpreter
    if backend == "none":
        from proctor._sandbox.unconfined import Unconfined

        return Unconfined(interpreter, workers, root)
    if sys.platform != "linux":
        raise SetupError(f"The sandbox needs Linux. {_FIX}")
    reasons = []
    for name in CONFINING if backend == "auto" else (backend,):
        try:
            return _proven(name, interpreter, hidden, workers, root, max_landlock_abi)
        # pyseccomp raises RuntimeError when the system has no libseccomp.
        except (HarnessError, OSError, RuntimeError) as error:
            reasons.append(f"{name}: {error}")
    fix = _FIX_UNDER_GVISOR if _GVISOR in os.uname().version else apparmor_fix() or _FIX
    raise SetupError(f"No sandbox works here ({'; '.join(reasons)}). {fix}")


def check_takes_image(backend: str, name: str) -> None:
    if backend not in ("auto", "bubblewrap") or sys.platform != "linux":
        raise _no_image(name, f"and this run's is '{backend}'")


def _in_image(
    image: Image, root: Root, backend: str, hidden: Sequence[str], workers: int
) -> Sandbox:
    check_takes_image(backend, image.name)
    from proctor._sandbox.image import ImageSandbox
    from proctor._sandbox.system import SystemSandbox

    try:
        return (SystemSandbox if image.owners else ImageSandbox)(root, hidden, workers)
    except (HarnessError, OSError, RuntimeError) as error:
        raise _no_image(image.name, f"which cannot enter it here ({error})") from error


def _no_image(name: str, reason: str) -> SetupError:
    return SetupError(
        f"The image {name} needs the bubblewrap sandbox, {reason}. Use --sandbox bubblewrap on "
        "Linux with user namespaces (apt install bubblewrap libseccomp2), or grade on another "
        f"machine with --grader URL. {apparmor_fix()}".rstrip()
    )


def _proven(
    name: str,
    interpreter: Interpreter,
    hidden: Sequence[str],
    workers: int,
    root: Root,
    max_abi: int | None,
) -> Sandbox:
    from proctor._sandbox.bubblewrap import Bubblewrap
    from proctor._sandbox.landlock import Landlock
    from proctor._sandbox.pool import WorkerPool

    backend = Bubblewrap() if name == "bubblewrap" else Landlock(max_abi)
    pool = WorkerPool(backend, interpreter, hidden, workers, root)
    try:
        trial = pool.run(Job(("/bin/sh", "-c", "echo ok > trial && cat trial")))
        if trial.stdout != b"ok\n":
            raise HarnessError(f"a trial job failed: {decode(trial.stderr) or trial.ending}")
    except BaseException:
        pool.close()
        raise
    return pool
