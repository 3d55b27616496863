"""Versions of the packages that made a file."""

import platform
from importlib.metadata import version


def package_versions(*names: str) -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in ("selfother-stats", *names)}}
