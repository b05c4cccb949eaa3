from pathlib import Path

import pytest
from case_folders import unwanted
from programs import need

CASES = Path(__file__).with_name("cases")


@pytest.mark.parametrize("folder", ["changes", "installs"])
def test_each_change_to_a_project_gets_its_verdict(folder, tmp_path):
    need("go", "cargo", "npm", "javac", "cmake", "gcc")
    assert unwanted(CASES / folder, tmp_path, prepare=True) == []
