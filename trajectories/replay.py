"""A run's steps as the viewer takes them. Nothing here names the agent or gives the score."""

from typing import Any

from django.urls import reverse

from projects.models import Project
from trajectories.actions import Action
from trajectories.models import Run, Screenshot, Step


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
