"""Keeps a reader inside the folder that it was given."""

import os
import re
from pathlib import Path

_DRIVE = re.compile(r"[A-Za-z]:")


def has_drive(name: str) -> bool:
    return bool(_DRIVE.match(name))


def path_inside(folder: Path, name: str) -> Path | None:
    """The path that `name` means in `folder`, or None if it leads out, by its text or through a link."""
    name = name.replace("\\", "/")
    path = folder / name
    if has_drive(name) and os.name != "nt":
        return None
    # The usual case costs one system call. Unlike Path's, this test does not raise on a name that is too long.
    if "/" not in name and name != ".." and not has_drive(name) and not os.path.islink(path):  # noqa: PTH114
        return path
    real, real_folder = Path(os.path.realpath(path)), os.path.realpath(folder)
    return folder / real.relative_to(real_folder) if real.is_relative_to(real_folder) else None
