"""Reads a project back into records, in an order that depends on neither the database nor the order of import."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotate import labellings
from annotate.labels import StepLabel
from exchange.formats.records import (
    LabellingRecord,
    Place,
    PlanRecord,
    RunRecord,
    ScreenshotRecord,
    StepRecord,
    SubgoalRecord,
    TaskRecord,
)
from exchange.joining import name_of
from exchange.tasks import stated_in
from projects.models import Project
from subgoals.models import Plan
from trajectories.actions import Action
from trajectories.models import Run, Screenshot, Step, Task

NOWHERE = Place(Path())


def task_records(project: Project) -> Iterator[TaskRecord]:
    for task in sorted(project.tasks.prefetch_related("plans__subgoals"), key=name_of):
        plans = tuple(_plan_record(plan) for plan in sorted(task.plans.all(), key=lambda plan: plan.version))
        yield task_record(task, original=task.original, plans=plans)


def task_record(task: Task, *, original: dict[str, Any] | None, plans: tuple[PlanRecord, ...] = ()) -> TaskRecord:
    details = task.instruction or None, tuple(task.apps), task.category
    return TaskRecord(NOWHERE, task.domain, task.key, *details, original, plans)


def edited_original(task: Task) -> dict[str, Any] | None:
    """The task's OSWorld JSON, untouched but for what has been edited since."""
    if task.original is None:
        return None
    stated, edited = stated_in(task.original), dict(task.original)
    if task.instruction != stated["instruction"]:
        edited["instruction"] = task.instruction
    if task.apps != stated["apps"]:
        edited["related_apps"] = task.apps
    return edited


def runs_in_order(project: Project) -> list[Run]:
    runs = project.runs.select_related("task", "agent").defer("task__original", "task__instruction")
    return sorted(runs, key=lambda run: (name_of(run.task), run.agent.name, run.trial))


def steps_of(run: Run) -> list[Step]:
    return list(Step.objects.filter(run=run).select_related("before", "after"))


def run_record(run: Run, steps: list[Step]) -> RunRecord:
    return RunRecord(
        NOWHERE,
        domain=run.task.domain,
        task_key=run.task.key,
        agent=run.agent.name,
        steps=tuple(map(_step_record, steps)),
        score=run.score,
        instruction=run.instruction or None,
        key=run.key,
        trial=run.trial,
        remarks=tuple(run.remarks),
    )


def image_path(screenshot: Screenshot) -> str:
    return f"images/{screenshot.sha256}.{screenshot.extension}"


def labelling_records(project: Project, run: Run) -> Iterator[LabellingRecord]:
    """Oldest first, so that a final labelling is imported before the correction that replaces it."""
    standing = labellings.exported(project).filter(run=run)
    for labelling in standing.select_related("submission__rater", "submission__item", "protocol").order_by("pk"):
        submission = labelling.submission
        yield LabellingRecord(
            NOWHERE,
            run_key=run.key,
            rater=submission.rater.name,
            steps=tuple(StepLabel.model_validate(step) for step in labelling.steps),
            rater_kind=submission.rater.kind,  # type: ignore[arg-type]  # A constraint keeps it to the three.
            final=submission.item.final_id == submission.pk,
            assisted=submission.assisted,
            settled=submission.settled,
            protocol=labelling.protocol.name,
            protocol_version=labelling.protocol.version,
            plan_version=labelling.plan_version,
            answers=labelling.answers,
        )


def _plan_record(plan: Plan) -> PlanRecord:
    subgoals = (SubgoalRecord(each.text, each.key, each.app, each.feasible) for each in plan.subgoals.all())
    return PlanRecord(plan.version, tuple(subgoals))


def _step_record(step: Step) -> StepRecord:
    actions = tuple(Action.model_validate(action) for action in step.actions)
    screens = _screenshot_record(step.before), _screenshot_record(step.after)
    return StepRecord(step.turn, actions, step.raw, step.reasoning, *screens, step.time, step.usage)


def _screenshot_record(screenshot: Screenshot | None) -> ScreenshotRecord | None:
    if screenshot is None:
        return None
    extension: Any = screenshot.extension
    return ScreenshotRecord(Path(image_path(screenshot)), extension, screenshot.width, screenshot.height)
