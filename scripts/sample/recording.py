"""Plays one script on a fresh desktop, keeping every screen."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from .desktop import desktop_for
from .inputs import perform
from .model import Script, Task


@dataclass(frozen=True)
class Run:
    task: Task
    script: Script
    screens: list[str]  # The first screen, then the one after each step, as paths in the study.
    passed: bool


def record(task: Task, script: Script, study: Path) -> Run:
    with desktop_for(task) as desktop:
        screens = [desktop.settled_screen()]
        for step in script.steps:
            perform(step.action, desktop)
            if step.opens:
                desktop.await_window(step.opens)
            screens.append(desktop.settled_screen())
        passed = task.check(desktop.home)
    return Run(task, script, [_store(screen, study) for screen in screens], passed)


def _store(screen: Image.Image, study: Path) -> str:
    encoded = io.BytesIO()
    screen.save(encoded, "WEBP", lossless=True, quality=90, method=4)
    name = f"images/{hashlib.sha256(encoded.getvalue()).hexdigest()}.webp"
    (study / "images").mkdir(parents=True, exist_ok=True)
    (study / name).write_bytes(encoded.getvalue())
    return name
