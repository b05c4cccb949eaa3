"""The places that grade: this machine, a server or a cluster."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from proctor._core.errors import InputError
from proctor._core.grade import settings_of
from proctor._core.options import FilePath
from proctor._core.shell import Place
from proctor._roots.installer import InstallOptions


def open_grading(options: Mapping[str, Any], hidden: Sequence[FilePath] = ()) -> Place:
    settings, workers = settings_of(options), options.get("workers")
    install = install_options(options)
    if url := options.get("grader"):
        if install:
            raise InputError(
                "A grader installs nothing for its clients. "
                "Leave out --prepare, and run `proctor prepare` on its machine."
            )
        from proctor._graders.http_node import open_server

        return open_server(url, settings)
    if address := options.get("ray"):
        from proctor._graders.ray_nodes import open_cluster

        return open_cluster(address, settings, workers=workers, install=install)
    from proctor._graders.local import LocalGrading

    paths = [os.path.abspath(path) for path in hidden]
    return LocalGrading(settings, workers=workers, hidden=paths, install=install)


def install_options(options: Mapping[str, Any]) -> InstallOptions | None:
    if not options.get("prepare"):
        if options.get("allow_scripts"):
            raise InputError("--allow-scripts goes with --prepare, as nothing else installs.")
        return None
    return InstallOptions(bool(options.get("allow_scripts")), bool(options.get("quiet")))
