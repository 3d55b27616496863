"""`init`: a new study file."""

from pathlib import Path

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike, write_text
from selfother_stats.study.loading import new_study_text


def init(preset: str = "protocol", output: PathLike = "study.yaml") -> Path:
    """Write a new study file, with every key and its meaning, and return its path.

    Parameters
    ----------
    preset
        What to start from, such as `protocol` or `tutored-self`.
    output
        The file to write. An existing one is never replaced.

    Examples
    --------
    >>> so.init("protocol", "mine.yaml").name
    'mine.yaml'
    """
    text, target = new_study_text(preset), Path(output).expanduser()
    if target.exists():
        raise InputError(f"{target} already exists. Choose another name with -o, or remove it.")
    write_text(target, text)
    return target
