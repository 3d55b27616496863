"""Paths as they may stand in a file that is shared. Where somebody keeps their files is no part of a study."""

from collections.abc import Iterable
from pathlib import PureWindowsPath


def _parts(path: str) -> tuple[str, ...]:
    """A Windows path is split at either kind of slash, so it serves for a path from any system."""
    parsed = PureWindowsPath(path)
    parts = parsed.parts[1:] if parsed.root else parsed.parts
    return tuple(part for part in parts if part not in ("..", "~"))


def _leads_outside(path: str) -> bool:
    parsed = PureWindowsPath(path)
    return bool(parsed.root) or path.startswith("~") or ".." in parsed.parts


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """A path that leads outside its folder keeps as little of its end as tells it from the others. The rest stay."""
    parts = {path: _parts(path) for path in paths}
    names = {}
    for path, own in parts.items():
        if not _leads_outside(path):
            names[path] = path
            continue
        others = [theirs for other, theirs in parts.items() if other != path]
        depth = 1
        while depth < len(own) and any(theirs[-depth:] == own[-depth:] for theirs in others):
            depth += 1
        names[path] = "/".join(own[-depth:]) or "."
    return names


def short_name(path: str) -> str:
    return short_names([path])[path]
