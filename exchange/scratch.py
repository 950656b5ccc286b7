"""Temporary folders in the store. The system's own is often small, or held in memory."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

_IN_USE = "in-use.lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A process that is killed leaves its folder behind but not its lock, so the next one can clear up."""
    root = settings.STEPMARK_HOME / "scratch"
    root.mkdir(exist_ok=True)
    with FileLock(settings.STEPMARK_HOME / "scratch.lock"):
        for other in root.iterdir():
            with suppress(Timeout, OSError):
                with FileLock(other / _IN_USE, blocking=False):
                    pass
                shutil.rmtree(other, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(dir=root))
        in_use = FileLock(folder / _IN_USE)
        in_use.acquire()
    try:
        yield folder
    finally:
        in_use.release()
        shutil.rmtree(folder, ignore_errors=True)
