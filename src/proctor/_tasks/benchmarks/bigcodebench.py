"""BigCodeBench's rows: functions that use libraries, tested with unittest."""

import re
import sys
from collections.abc import Mapping
from typing import Any

from proctor._core.project import Environment
from proctor._core.task import Task
from proctor._tasks.formats.values import as_id, text_field

FIELDS = frozenset({"task_id", "complete_prompt", "instruct_prompt", "code_prompt", "test"})
# The benchmark's own, but for those with no wheel. flask-mail and scikit-image are the first
# releases that have one. wikipedia and wordninja never do, and each serves one task.
# librosa imports pkg_resources, which later releases of setuptools lack.
_PINS = """
    beautifulsoup4==4.8.2 blake3==0.4.1 chardet==5.2.0 cryptography==38.0.0 datetime==5.5
    django==4.2.7 dnspython==2.6.1 docxtpl==0.11.5 faker==20.1.0 flask-login==0.6.3
    flask-mail==0.10.0 flask-restful==0.3.10 flask-wtf==1.2.1 flask==3.0.3 folium==0.16.0
    gensim==4.3.2 geopandas==0.13.2 geopy==2.4.1 holidays==0.29 keras==2.11.0 levenshtein==0.25.0
    librosa==0.10.1 lxml==4.9.3 matplotlib==3.7.0 mechanize==0.4.9 natsort==7.1.1 networkx==2.6.3
    nltk==3.8 numba==0.55.0 numpy==1.21.2 opencv-python-headless==4.9.0.80 openpyxl==3.1.2
    pandas==2.0.3 pillow==10.3.0 prettytable==3.10.0 psutil==5.9.5 pycryptodome==3.14.1
    pyfakefs==5.4.1 pyquery==1.4.3 pytesseract==0.3.10 pytest==8.2.0 python-dateutil==2.9.0
    python-docx==1.1.0 python-http-client==3.3.7 pytz==2023.3.post1 pyyaml==6.0.1
    requests-mock==1.11.0 requests==2.31.0 rsa==4.9 scikit-image==0.19.0 scikit-learn==1.3.1
    scipy==1.7.2 seaborn==0.13.2 selenium==4.15 sendgrid==6.11.0 shapely==2.0.4 soundfile==0.12.1
    statsmodels==0.14.0 sympy==1.12 tensorflow==2.11.0 textblob==0.18.0 texttable==1.7.0
    werkzeug==3.0.1 wordcloud==1.9.3 wtforms==3.1.2 xlrd==2.0.1 xlwt==1.3.0 xmltodict==0.13.0
    setuptools==69.5.1
"""
PACKAGES = Environment(pip=tuple(_PINS.split()), python="3.10")
_SECONDS, _MEMORY_MB = 241, 8192
_BOUND = "import os, sys\nfrom os import environ\n"
_ONLY_TEST_CASES = """

def load_tests(loader, *_):
    return loader.loadTestsFromTestCase(TestCases)
"""
_STOP = ("\ndef ", "\nclass ", "\nimport ", "\nfrom ", "\nassert ", "\nif __name__", "\nprint(")
_IMPORT = re.compile(r"^[ \t]*(?:import (\w+)|from (\w+)[\w.]* import )", re.MULTILINE)
# As in Python 3.10, whichever Python reads the file.
_STANDARD = sys.stdlib_module_names | {"cgi"}


def task_from_row(row: Mapping[str, Any]) -> Task:
    starter, head = text_field(row, "complete_prompt"), text_field(row, "code_prompt")
    body, tests = text_field(row, "canonical_solution", ""), text_field(row, "test")
    imported = {a or b for a, b in _IMPORT.findall(f"{head}\n{body}\n{tests}")}
    is_standard = imported <= _STANDARD
    # A list, or the text of one.
    libraries = re.findall(r"[\w.]+", str(row.get("libs") or ""))
    return Task(
        id=as_id(row["task_id"]),
        prompt=text_field(row, "instruct_prompt"),
        language="python",
        starter=starter,
        stop=(*_STOP, "\n```"),
        entry_point=text_field(row, "entry_point", "task_func").strip(),
        tests=tests + _ONLY_TEST_CASES,
        shared_process=True,
        reference=starter + body if body else None,
        prelude=f"{_BOUND}{head}\n    pass\n",
        timeout=_SECONDS,
        memory=_MEMORY_MB,
        tags=(*sorted(libraries), *["standard-library"] * is_standard),
        environment=None if is_standard else PACKAGES,
    )
