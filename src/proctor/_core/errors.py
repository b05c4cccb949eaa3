"""Errors whose message is written for the user."""

# Whoever knows the suite's name puts it in place of the last word.
PREPARE_COMMAND = "proctor prepare SUITE"


class ProctorError(Exception):
    """Stops a command with one message and no traceback."""


class InputError(ProctorError):
    """A file, flag or argument is wrong. The message names the file and line where there is one."""


class SetupError(ProctorError):
    """This machine lacks something. The message gives the line that fixes it."""


class MissingToolError(SetupError):
    """A program that Proctor starts is not installed."""


class NotPreparedError(SetupError):
    """A task's environment is missing or damaged."""


class ModelAccessError(ProctorError):
    """No request to the model can succeed: a bad key, an unknown model, an unreachable server."""


class HarnessError(ProctorError):
    """Proctor, a toolchain or a plugin failed on one sample, which is therefore unscored."""


class NoSuchProgramError(HarnessError):
    """A job's program, or the loader or interpreter that it names, is not in the sandbox."""


class BrokenTaskError(HarnessError):
    """The task cannot tell a right answer from a wrong one on this machine."""


def missing_extra(extra: str, purpose: str) -> SetupError:
    return SetupError(
        f"{purpose} needs Proctor's '{extra}' extra. "
        f'In a clone of Proctor, run: pip install ".[{extra}]"'
    )
