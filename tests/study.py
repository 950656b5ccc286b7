"""Builds small studies straight in the database."""

import hashlib
import io
import secrets

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image, ImageDraw

from annotate import protocols, review, submissions
from annotate.labels import StepLabel, Target
from subgoals import labelling, plans
from trajectories.models import Agent, Run, Screenshot, Step, Task


def make_task(project, key=None, **fields):
    fields = {"domain": "os", "instruction": "Tidy the desktop.", **fields}
    return Task.objects.create(project=project, key=key or secrets.token_hex(4), **fields)


def make_screenshot(project, size=(640, 360), box=(0, 0, 9, 9)):
    """White, with a black box."""
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).rectangle(box, "black")
    encoded = io.BytesIO()
    image.save(encoded, "PNG")
    screenshot, _ = Screenshot.objects.get_or_create(
        project=project,
        sha256=hashlib.sha256(encoded.getvalue()).hexdigest(),
        defaults={"extension": "png", "width": size[0], "height": size[1]},
    )
    if not default_storage.exists(screenshot.storage_name):
        default_storage.save(screenshot.storage_name, ContentFile(encoded.getvalue()))
    return screenshot


def make_run(task, steps=3, agent="agent-a", screenshots=False, **fields):
    project = task.project
    agent, _ = Agent.objects.get_or_create(project=project, name=agent)
    trial = task.runs.filter(agent=agent).count() + 1
    run = Run.objects.create(
        project=project, task=task, agent=agent, trial=trial, key=secrets.token_hex(6), step_count=steps, **fields
    )
    screens = [make_screenshot(project, box=(n, 0, n + 9, 9)) if screenshots else None for n in range(steps + 1)]
    Step.objects.bulk_create(
        Step(
            run=run,
            index=n,
            turn=n,
            actions=[{"type": "click", "x": 100 + n, "y": 50}],
            raw=f"pyautogui.click({100 + n}, 50)",
            reasoning=f"Reason {n}.",
            before=screens[n - 1],
            after=screens[n],
        )
        for n in range(1, steps + 1)
    )
    return run


def make_plan(task, subgoals=2, infeasible=()):
    new = [plans.NewSubgoal(f"Subgoal {n}", feasible=n not in infeasible) for n in range(1, subgoals + 1)]
    plan = plans.save_plan(task=task, rater=submissions.named_rater(task.project, "planner", "script"), subgoals=new)
    review.make_final(plan.submission)
    return plan


def step_labels(shorthand):
    """One word a step: `-` is irrelevant; `2n`, `2p` and `2c` are no progress, progress and completed on
    subgoal 2; `1c+2p` has two targets."""
    return [
        StepLabel(
            index=index,
            targets=tuple(
                Target(subgoal=int(part[:-1]), progress=part[-1] != "n", completed=part[-1] == "c")
                for part in word.split("+")
                if part != "-"
            ),
        )
        for index, word in enumerate(shorthand.split(), 1)
    ]


def make_labelling(run, shorthand, rater="rater-a", kind="person", final=False):
    """`rater` is a name or a member."""
    project = run.project
    made = labelling.submit_steps(
        run=run,
        plan=plans.current_plan(run.task),
        protocol=protocols.find_protocol(project, protocols.SUBGOALS),
        rater=submissions.named_rater(project, rater, kind) if isinstance(rater, str) else submissions.rater_of(rater),
        steps=step_labels(shorthand),
    )
    if final:
        review.make_final(made.submission)
    return made
