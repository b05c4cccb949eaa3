"""A job whose working folder is a project."""

from collections.abc import Mapping

from proctor._core.job import Job, Limits

# Below the scratch folder, so that a project holds no temporary file and cannot fill HOME.
PROJECT = "project"


def project_job(script: str, files: Mapping[str, bytes], limits: Limits, *arguments: str) -> Job:
    return Job(
        (
            "/bin/sh",
            "-c",
            f"[ -d {PROJECT} ] || mkdir {PROJECT}; cd {PROJECT} || exit\n{script}",
            "sh",
            *arguments,
        ),
        {f"{PROJECT}/{path}": content for path, content in files.items()},
        limits=limits,
        loopback=True,
    )
