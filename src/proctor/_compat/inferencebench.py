"""`bench run code.generation.<suite>`, with Proctor's sandbox and scoring."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from proctor._core.errors import InputError, ProctorError
from proctor._core.version import VERSION
from proctor._models.providers import PROVIDERS
from proctor._tasks.benchmarks.catalogue import SUITES

EXPECTED_METRICS = (
    *("pass_at_1", "pass_at_1_p05", "pass_at_1_p50", "pass_at_1_p95", "timeout_rate"),
    *("ok_rate", "n_samples", "ttft_p50_ms", "total_p50_ms", "tokens_out_total"),
)
_KEY_VARIABLE = "PROCTOR_INFERENCEBENCH_KEY"


class EngineKind(StrEnum):
    VLLM = "vllm"
    SGLANG = "sglang"
    OPENAI = "openai"
    ANTHROPIC = "anthropic"


@dataclass(frozen=True)
class BenchmarkSpec:
    benchmark_id: str
    description: str
    suite_version: str = "1.0.0"
    slo_template: str = "code.generation.standard"


@dataclass(frozen=True, kw_only=True)
class RunContext:
    model_id: str
    engine_kind: EngineKind
    base_url: str = field(default="", repr=False)
    # `bench` fills these two with defaults that may be untrue, so they are not recorded.
    quantization_format: str = ""
    hardware_class: str = ""
    output_dir: Path = Path("results")
    api_key: str = field(default="", repr=False)
    extra: Mapping[str, Any] = field(default_factory=dict)


class Plugin:
    suite_id = "code.generation"
    version = VERSION
    description = "Code generation, graded in Proctor's sandbox."

    def list_benchmarks(self) -> list[BenchmarkSpec]:
        return [BenchmarkSpec(f"{self.suite_id}.{n}", s.description) for n, s in SUITES.items()]

    def get_benchmark(self, benchmark_id: str) -> BenchmarkSpec:
        return {spec.benchmark_id: spec for spec in self.list_benchmarks()}[benchmark_id]

    def validate(self, spec: BenchmarkSpec, context: RunContext) -> list[str]:
        problems = []
        if not context.model_id:
            problems.append("No model is named. Give --model.")
        if context.extra.get("signing_mode", "dev") != "dev" or not context.extra.get(
            "dev_key_path"
        ):
            problems.append(
                "Proctor signs with a key file. Give --signing-mode dev --dev-key FILE."
            )
        return problems

    def run(self, spec: BenchmarkSpec, context: RunContext) -> Any:
        """Returns InferenceBench's `Envelope`. The run itself is kept under `runs/`."""
        if problems := self.validate(spec, context):
            raise InputError(" ".join(problems))
        from inferencebench.envelope import Envelope

        from proctor._api.run import run

        with _key_variable(context.api_key) as api_key_env:
            # Not in `output_dir`, where `bench` would count the run's own envelope a second time.
            result = run(
                spec.benchmark_id,
                model_name(context),
                base_url=context.base_url or None,
                api_key_env=api_key_env,
                concurrency=int(context.extra.get("concurrency", 1)),
                key=context.extra["dev_key_path"],
                fresh=True,
            )
        if "pass_at_1" not in result.metrics:
            raise ProctorError(f"No sample was scored. See: proctor show {result.path}")
        return Envelope.model_validate(result.envelope)


def model_name(context: RunContext) -> str:
    """The engine is the provider, unless the name has its own and no server is given."""
    prefix, slash, _ = context.model_id.partition("/")
    is_whole = prefix == context.engine_kind or (prefix in PROVIDERS and not context.base_url)
    return context.model_id if slash and is_whole else f"{context.engine_kind}/{context.model_id}"


@contextmanager
def _key_variable(api_key: str) -> Iterator[str | None]:
    """Proctor takes keys from the environment alone."""
    if api_key:
        os.environ[_KEY_VARIABLE] = api_key
    try:
        yield _KEY_VARIABLE if api_key else None
    finally:
        os.environ.pop(_KEY_VARIABLE, None)
