"""Model-written answers, edits and training rows, each with its model-labelled outcome."""

from pathlib import Path

from case_folders import unwanted
from programs import need


def test_every_row_gets_its_outcome(tmp_path):
    need("go", "cc", "perl", "lua", "Rscript", "node", "php", "ruby")
    assert unwanted(Path(__file__).with_name("cases"), tmp_path) == []
