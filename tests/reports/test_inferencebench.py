"""The plugin's own logic. benchmarks/with_inferencebench.py runs it under the real `bench`."""

from importlib import import_module
from importlib.metadata import entry_points

import pytest

from proctor import ProctorError, load_suite
from proctor._compat.inferencebench import model_name
from proctor_inferencebench import EngineKind, Plugin, RunContext


def test_it_is_found_as_inferencebench_looks_for_it():
    (entry,) = entry_points(group="inferencebench.plugins", name="code.generation")
    package = import_module(entry.module.split(".")[0])
    assert (package.RunContext, package.EngineKind, entry.load()) == (
        RunContext,
        EngineKind,
        Plugin,
    )
    default = Plugin().list_benchmarks()[0]
    assert default == Plugin().get_benchmark("code.generation.humaneval-mini")
    assert load_suite(default.benchmark_id).info.id == "humaneval-mini"


@pytest.mark.parametrize(
    ("engine", "model", "url", "expected"),
    [
        ("vllm", "Qwen/Qwen3", "", "vllm/Qwen/Qwen3"),
        ("vllm", "openai/gpt-oss-20b", "http://127.0.0.1:9/v1", "vllm/openai/gpt-oss-20b"),
        ("vllm", "vllm/x", "http://127.0.0.1:9/v1", "vllm/x"),
        ("vllm", "ollama/qwen3", "", "ollama/qwen3"),
        ("anthropic", "claude", "", "anthropic/claude"),
    ],
)
def test_the_engine_becomes_the_provider(engine, model, url, expected):
    context = RunContext(model_id=model, engine_kind=EngineKind(engine), base_url=url)
    assert model_name(context) == expected


def test_keyless_signing_is_refused_before_the_model_is_asked():
    plugin = Plugin()
    context = RunContext(
        model_id="m", engine_kind=EngineKind.VLLM, extra={"signing_mode": "keyless"}
    )
    with pytest.raises(ProctorError, match="--dev-key"):
        plugin.run(plugin.list_benchmarks()[0], context)
