"""Telling a package that a prompt asks for from one that only an answer thought of."""

import re

# Widely used packages, by the name that imports each, and other names that prompts know them by.
_KNOWN = {
    "bs4": "beautiful ?soup4?",
    "cv2": "opencv",
    "dateutil": "python-dateutil",
    "jwt": "pyjwt",
    "PIL": "pillow",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "torch": "pytorch",
    "yaml": "pyyaml",
    **dict.fromkeys(
        re.findall(
            r"\S+",
            """aiohttp attrs axios boto3 click cryptography dayjs django dplyr duckdb express
            fastapi flask ggplot2 httpx jax jinja2 jsonlite keras lodash lxml matplotlib moment
            networkx nltk nokogiri numba numpy openpyxl pandas plotly polars psutil pyarrow pydantic
            pygame pyspark pytz ramda react requests rich rxjs scipy seaborn shapely
            sortedcontainers spacy sqlalchemy statsmodels stringr sympy tensorflow tidyr tqdm
            transformers xarray xgboost zod""",
        ),
        "",
    ),
}
_FORBIDS = re.compile(r"(?i)\b(?:without|not|no|never|avoid|instead of|don't|can't|cannot)\b")


def asks_for(prompt: str, package: str) -> bool:
    name = "|".join(filter(None, [re.escape(package), _KNOWN.get(package)]))
    named = rf"(?<![\w-])(?:{name})(?![\w-])"
    as_package = (
        rf"(?:^[ \t]*(?:import|from)|install|package|library|require|module)[ (`'\"]+{named}"
        rf"|{named}[`'\"]? (?:package|library|module|gem|framework)"
    )
    # Any other word of the prompt would let a wrong answer escape by importing it.
    pattern = named if package in _KNOWN else as_package
    return any(
        not _FORBIDS.search(re.split(r"[.;\n]\s", prompt[: found.start()][-200:])[-1])
        for found in re.finditer(pattern, prompt, re.IGNORECASE | re.MULTILINE)
    )
