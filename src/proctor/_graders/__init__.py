"""The places that grade: this machine, a server or a cluster."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from proctor._core.errors import InputError
from proctor._core.grade import Grading, settings_of
from proctor._core.options import FilePath
from proctor._roots.installer import Consent


def open_grading(options: Mapping[str, Any], hidden: Sequence[FilePath] = ()) -> Grading:
    settings, workers = settings_of(options), options.get("workers")
    consent = consent_of(options)
    if url := options.get("grader"):
        if consent:
            raise InputError(
                "A grader installs nothing for its clients. "
                "Leave out --prepare, and run `proctor prepare` on its machine."
            )
        from proctor._graders.remote import RemoteGrading

        return RemoteGrading(url, settings)
    if address := options.get("ray"):
        from proctor._graders.ray_grading import RayGrading

        return RayGrading(address, settings, workers=workers, consent=consent)
    from proctor._graders.local import LocalGrading

    paths = [os.path.abspath(path) for path in hidden]
    return LocalGrading(settings, workers=workers, hidden=paths, consent=consent)


def consent_of(options: Mapping[str, Any]) -> Consent | None:
    if not options.get("prepare"):
        if options.get("allow_scripts"):
            raise InputError("--allow-scripts goes with --prepare, as nothing else installs.")
        return None
    return Consent(bool(options.get("allow_scripts")), bool(options.get("quiet")))
