"""What the editor and the reading page are given. Nothing here names an agent or gives a score."""

from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from annotate.api import draft_state
from annotate.models import Draft
from demonstrations import defects, drafting, groups, lines
from demonstrations.models import Demonstration
from projects import limits
from projects.models import Project
from trajectories.models import Step
from trajectories.replay import replay_steps


@dataclass(frozen=True)
class ShownAction:
    number: int
    verb: str
    rest: str
    defects: list[str]


def shown_groups(demonstration: Demonstration) -> list[list[ShownAction]]:
    messages: dict[int, list[str]] = {}
    for defect in demonstration.defects:
        messages.setdefault(defect.get("action", 0), []).append(defect["message"])
    shown = []
    for number, action in enumerate(demonstration.actions, 1):
        line = lines.parse(action["text"])
        verb, rest = ("", action["text"]) if line.faults else (line.verb, line.rest)
        shown.append(ShownAction(number, verb, rest, messages.get(number, [])))
    return groups.grouped(shown, demonstration.cuts)


def editor_data(draft: Draft, project: Project) -> dict[str, Any]:
    return {
        "url": reverse("demonstration-save", args=[project.name, draft.pk]),
        "draft": draft_state(draft),
        "edits": draft.corrects_id is not None,
        "steps": _steps(draft, project),
        "verbs": list(lines.VERBS),
        "spellings": lines.SPELLINGS,
        "kinds": defects.KINDS,
        "limits": {"lines": drafting.MOST_LINES, "characters": limits.TEXT_CHARACTERS},
    }


def _steps(draft: Draft, project: Project) -> dict[int, dict[str, Any]]:
    """Every step of the runs that the draft draws on, since another tab may bring a deleted line back."""
    runs = Step.objects.filter(pk__in=drafting.step_ids(draft)).values("run")
    replayed = replay_steps(Step.objects.filter(run__in=runs), project)
    return {pk: {key: step[key] for key in ("index", "actions", "before", "after")} for pk, step in replayed.items()}
