"""Where each annotator stands in a queue's qualifying round, for its lead."""

from dataclasses import dataclass

from annotate import gold
from annotate.models import Queue, Rater
from projects.models import Member, Role
from stats.bootstrap import Estimate, estimate_rate

_TONES = {"passed": "success", "admitted": "success", "not passed": "error", "nothing to give": "warning"}


@dataclass(frozen=True)
class Candidate:
    member: Member
    rater: Rater | None  # None until they first ask for work.
    standing: str
    is_in: bool = False
    taken: gold.Round | None = None

    @property
    def tone(self) -> str:
        return _TONES.get(self.standing, "")

    @property
    def waits(self) -> bool:
        """For a lead to act."""
        return self.standing in (gold.Standing.FAILED, gold.Standing.STUCK)

    @property
    def score(self) -> Estimate:
        return estimate_rate(self.taken.marks if self.taken else [], if_empty="no item done")


def candidates(queue: Queue) -> list[Candidate]:
    """Those who wait for the lead come first. Empty if the queue has no round."""
    if not gold.in_round(queue).exists():
        return []
    members = queue.project.members.filter(role=Role.ANNOTATOR).select_related("user").order_by("user__username")
    raters = {rater.user_id: rater for rater in queue.project.raters.filter(user__in=members.values("user"))}
    rounds = gold.rounds(queue, list(raters.values()))
    admitted, at_work = set(queue.admitted.all()), set(gold.at_work(queue))

    def candidate(member: Member) -> Candidate:
        rater = raters.get(member.user_id)
        if rater is None:
            return Candidate(member, None, "not started")
        taken = rounds[rater.pk]
        if taken.standing == gold.Standing.PASSED:
            return Candidate(member, rater, taken.standing, True, taken)
        if rater in admitted or rater in at_work:
            return Candidate(member, rater, "admitted" if rater in admitted else "already at work", True, taken)
        unbegun = taken.to_come and not (taken.marks or taken.in_hand)
        return Candidate(member, rater, "not started" if unbegun else taken.standing, False, taken)

    return sorted(map(candidate, members), key=lambda one: (not one.waits, one.is_in))
