"""Ends everything that the recorder started, however it was detached."""

import ctypes
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


@contextmanager
def children_ended() -> Iterator[None]:
    """On leaving, ends every descendant of this process that was started inside the block."""
    # The panel starts applications in sessions of their own. As a subreaper we inherit them when it ends.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    earlier = _children()
    try:
        yield
    finally:
        while children := _children() - earlier:
            for pid in children:
                os.kill(pid, signal.SIGKILL)
                with suppress(ChildProcessError):
                    os.waitpid(pid, 0)


def _children() -> set[int]:
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # The process may end while we look.
            if int(stat.read_text().rpartition(")")[2].split()[1]) == os.getpid():
                found.add(int(stat.parent.name))
    return found
