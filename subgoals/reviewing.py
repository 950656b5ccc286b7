"""A reviewer's starting point: what the raters agree on, with the rest left to decide."""

from collections.abc import Sequence

from subgoals.content import Content, DraftStep, Place


def common_ground(sides: Sequence[Content], step_count: int) -> Content:
    """Agreed steps keep every rater's error tags and the first note."""
    steps = {}
    for index in range(1, step_count + 1):
        said = [side.steps.get(index, DraftStep()) for side in sides]
        if said[0].targets is not None and all(one.targets == said[0].targets for one in said):
            errors = list(dict.fromkeys(tag for one in said for tag in one.errors))
            note = next((one.note for one in said if one.note), "")
            steps[index] = DraftStep(targets=said[0].targets, errors=errors, note=note)
    targets = [target for side in sides for step in side.steps.values() for target in step.targets or ()]
    return Content(
        steps=steps,
        infeasible=sorted(
            {target.subgoal for target in targets} - {target.subgoal for target in targets if target.feasible}
        ),
        shown=list(range(1, step_count + 1)),  # The raters have seen them.
        place=Place(step=next((index for index in range(1, step_count + 1) if index not in steps), 1)),
    )
