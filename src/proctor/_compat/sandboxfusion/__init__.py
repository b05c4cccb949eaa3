"""SandboxFusion's HTTP API."""
