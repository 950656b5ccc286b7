"""Which labels survive a change of plan. Subgoals match by key and wording, never by number."""

from collections.abc import Collection, Iterable

from annotate.labels import Target
from subgoals.content import Content, Place
from subgoals.models import Plan, Rewording, Subgoal

Meanings = dict[tuple[str, str], frozenset[str]]  # By key and wording: all the wordings that mean the same.


def numbers(old: Plan, new: Plan) -> dict[int, int]:
    """Each untouched subgoal's number in `new`, by its number in `old`. Any two versions of a plan will do."""
    return matched(old.subgoals.all(), new.subgoals.all(), meanings(old.task_id))


def carried(content: Content, old: Plan, new: Plan) -> Content:
    """The labels that hold under `new`, placed at the first step left to label. Notes and error tags all stay."""
    if not content.steps:
        return Content()
    kept, now = numbers(old, new), {subgoal.key: subgoal.number for subgoal in new.subgoals.all()}
    moved = content.renumbered(kept)
    if len(kept) < len(now):
        # A step that served no subgoal may serve the new or changed one.
        for step in moved.steps.values():
            step.targets = step.targets or None
    returned = [index for index, step in sorted(moved.steps.items()) if step.targets is None]
    if returned:
        successors = {subgoal.number: now[subgoal.key] for subgoal in old.subgoals.all() if subgoal.key in now}
        moved.place = Place(step=returned[0], subgoal=_subgoal_at(returned[0], content, successors))
    return moved


def returns(targets: Collection[int], kept: dict[int, int], subgoals: int) -> bool:
    """Whether a step with these targets has to be labelled again, under a plan with so many subgoals."""
    return any(number not in kept for number in targets) if targets else len(kept) < subgoals


def matched(old: Iterable[Subgoal], new: Iterable[Subgoal], same: Meanings) -> dict[int, int]:
    """As `numbers`, with no query, for many plans at once."""
    now = {subgoal.key: subgoal for subgoal in new}
    return {
        one.number: now[one.key].number
        for one in old
        if one.key in now and now[one.key].text in same.get((one.key, one.text), {one.text})
    }


def meanings(task_id: int) -> Meanings:
    same: Meanings = {}
    marked = Rewording.objects.filter(later__plan__task=task_id)
    for key, *texts in marked.values_list("later__key", "earlier__text", "later__text"):
        join(same, key, *texts)
    return same


def join(same: Meanings, key: str, *texts: str) -> None:
    joined = frozenset(texts).union(*(same.get((key, text), ()) for text in texts))
    same.update({(key, text): joined for text in joined})


def _subgoal_at(index: int, content: Content, successors: dict[int, int]) -> int:
    """The subgoal that the run was on at this step, as far as the old labels tell."""
    earlier: list[Target] = [
        target for at, step in sorted(content.steps.items()) if at <= index for target in step.targets or ()
    ]
    return next((successors[target.subgoal] for target in reversed(earlier) if target.subgoal in successors), 1)
