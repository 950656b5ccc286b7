"""A run's steps as the viewer takes them. Nothing here names the agent or gives the score."""

from collections.abc import Sequence
from typing import Any

from django.urls import reverse

from projects.models import Project
from trajectories.actions import Action
from trajectories.models import Run, Screenshot, Step

VIEWER_MODULES = ["viewer", "stage", "screens", "overlay", "changes", "keys", "dom", "outbox"]


def viewer_context(run: Run, project: Project, *, first_step: object, modules: Sequence[str] = ()) -> dict[str, Any]:
    """What trajectories/viewer.html needs. `first_step` is only a hint at which screenshot to fetch first."""
    steps = replay_steps(run, project)
    first = next((step for step in steps if str(step["index"]) == str(first_step)), steps[0])
    screen = first["before"] or first["after"]
    return {
        "run": run,
        "steps": steps,
        "first_screen": screen and screen["url"],
        "modules": [*modules, *VIEWER_MODULES],
    }


def replay_steps(run: Run, project: Project) -> list[dict[str, Any]]:
    # Reversing a URL for each of 300 screenshots would be a third of the page's time.
    folder = reverse("screenshot", args=[project.name, "-"]).removesuffix("-")
    return [replay_step(step, folder) for step in run.steps.select_related("before", "after")]


def replay_step(step: Step, folder: str) -> dict[str, Any]:
    def screen(screenshot: Screenshot | None) -> dict[str, Any] | None:
        if screenshot is None:
            return None
        return {"url": folder + screenshot.slug, "width": screenshot.width, "height": screenshot.height}

    return {
        "index": step.index,
        "turn": step.turn,
        "actions": [{**action, "words": Action.model_validate(action).describe()} for action in step.actions],
        "raw": step.raw,
        "reasoning": step.reasoning,
        "before": screen(step.before),
        "after": screen(step.after),
        "time": step.time and step.time.timestamp(),
    }
