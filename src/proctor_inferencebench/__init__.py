"""Proctor's InferenceBench plugin. InferenceBench looks for these names in a top-level package."""

from proctor._compat.inferencebench import EXPECTED_METRICS, EngineKind, Plugin, RunContext

__all__ = ["EXPECTED_METRICS", "EngineKind", "Plugin", "RunContext"]
