"""Files that hold more than rows: `config` and `tests`, or an InferenceBench spec."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from proctor._core.errors import InputError
from proctor._core.options import MOST_ATTEMPTS, Api, EditFormat, Mode, effort_level
from proctor._tasks.formats.schema import Count, Keys, Lowered, Seconds, Text, Word, checked, fault
from proctor._tasks.formats.values import Row, YamlMap, blaming, is_null
from proctor._tasks.native.environment import read_environment
from proctor._tasks.native.folders import inside
from proctor._tasks.native.params import read_params
from proctor._tasks.native.suite_folder import SuiteFolder
from proctor._tasks.native.tasks import Defaults
from proctor._tasks.template import read_template

_Version = Annotated[Word, Field(pattern=r"^\d+\.\d+\.\d+(-[\w.]+)?$")]


class _Config(Defaults):
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    max_tokens: Count | None = None
    seed: int | None = None
    system: Text | None = None
    mode: Annotated[Mode, Lowered] | None = None
    reasoning_effort: Annotated[str, BeforeValidator(effort_level)] | None = None
    thinking_budget: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    attempts: Annotated[int, Field(ge=1, le=MOST_ATTEMPTS)] | None = None
    param: Any = None
    api: Annotated[Api, Lowered] | None = None
    template: Text | None = None
    edit_format: Annotated[EditFormat, Lowered] | None = None

    unsupported = frozenset({"top_k", "min_p", "stop", "stream", "max_retries"})


class _Document(Keys):
    name: Word | None = None
    description: Text = ""
    config: Any = None
    tests: list[Any] | None = None
    include: Word | None = None

    foreign = frozenset({"version"})


class _Dataset(Keys):
    path: Word

    foreign = frozenset({"id"})


class _Spec(Keys):
    benchmark_id: Word
    suite_version: _Version = "1.0.0"
    description: Text = ""
    dataset: Any
    language: Annotated[str, Lowered] = "python"
    scoring: Annotated[Literal["pass_at_1", "pass_at_k"], Lowered] = "pass_at_1"
    k: Count = 1
    timeout_s: Seconds | None = None

    foreign = frozenset({"modality", "kind", "slo_template", "warmup"})


class Document(NamedTuple):
    id: str | None
    description: str
    # The rows, or the file that holds them.
    rows: list[Row] | Path
    defaults: dict[str, Any]
    sampling: dict[str, Any]
    version: str = "1.0.0"
    ks: tuple[int, ...] = ()
    # A file of further rows.
    include: Path | None = None


def read_tests(path: Path, row: Row, ignored: set[str], around: SuiteFolder) -> Document:
    with blaming(row.place):
        document = checked(_Document, row.value, ignored)
        config = checked(_Config, document.config or {}, ignored)
        settings = {key: getattr(config, key) for key in config.model_fields_set}
        if config.environment is not None:
            settings["environment"] = read_environment(document.config, config.environment, around)
        if config.param is not None:
            settings["param"] = read_params(document.config, config.param)
        if config.template is not None:
            try:
                settings["template"] = read_template(config.template, path.parent)
            except InputError as error:
                raise fault(document.config, "template", f"cannot be used. {error}") from None
        try:
            include = inside(path.parent, document.include) if document.include else None
        except ValueError as error:
            raise fault(row.value, "include", f"cannot be used: {error}.") from None
    return Document(
        document.name,
        document.description,
        rows=[
            Row(_place(path, test, number), test)
            for number, test in enumerate(document.tests or (), 1)
            if not is_null(test)
        ],
        defaults={key: settings[key] for key in settings if key in Defaults.model_fields},
        sampling={key: settings[key] for key in settings if key not in Defaults.model_fields},
        include=include,
    )


def _place(path: Path, test: Any, number: int) -> str:
    return f"{path}, line {test.line}" if isinstance(test, YamlMap) else f"{path}, test {number}"


def read_spec(path: Path, row: Row, ignored: set[str]) -> Document:
    with blaming(row.place):
        spec = checked(_Spec, row.value, ignored)
        name = checked(_Dataset, spec.dataset, ignored).path
        # InferenceBench keeps its specs and its data sets in sibling folders.
        places = [path.parent / name, path.resolve().parent.parent / "datasets" / name]
        dataset = next((place for place in places if place.is_file()), None)
        if dataset is None:
            raise fault(spec.dataset, "path", f"names no file: not {places[0]}, nor {places[1]}.")
    return Document(
        spec.benchmark_id,
        spec.description,
        rows=dataset,
        defaults={"language": spec.language, "timeout": spec.timeout_s},
        sampling={},
        version=spec.suite_version,
        ks=tuple(sorted({1, spec.k})) if spec.k > 1 else (),
    )
