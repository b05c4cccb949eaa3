"""Only what runs inside the sandbox. Its Python needs 3.10 and imports nothing else of ours."""

from pathlib import Path

HARNESS = Path(__file__).parent
