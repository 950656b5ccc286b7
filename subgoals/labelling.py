"""Labelling a run's steps against its task's plan."""

from collections.abc import Iterable, Sequence
from typing import Any

from annotate.labellings import submit_labelling
from annotate.labels import StepLabel
from annotate.models import Labelling, Protocol, Rater
from projects.refusals import Refused
from subgoals.models import Plan
from trajectories.models import Run


def check_targets(steps: Iterable[StepLabel], plan: Plan) -> None:
    count = plan.subgoals.count()
    for label in steps:
        if label.targets and label.targets[-1].subgoal > count:
            raise Refused(
                f"Step {label.index} targets subgoal {label.targets[-1].subgoal}, "
                f"but version {plan.version} of the plan has {count}."
            )


def submit_steps(
    *,
    run: Run,
    plan: Plan,
    protocol: Protocol,
    rater: Rater,
    steps: Sequence[StepLabel],
    answers: dict[str, Any] | None = None,
    assisted: bool | None = None,
    settled: bool = False,
) -> Labelling:
    """Stores a labelling against a plan, whether a person, a judge or a file gave it."""
    check_targets(steps, plan)
    return submit_labelling(
        run=run,
        protocol=protocol,
        rater=rater,
        steps=steps,
        plan_version=plan.version,
        answers=answers,
        assisted=assisted,
        settled=settled,
    )
