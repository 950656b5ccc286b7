from django.db import models

from annotate.models import Submission
from trajectories.models import Task


class Demonstration(models.Model):
    """A minimal list of actions, cut into groups. It never changes; an edit replaces it."""

    submission = models.OneToOneField(Submission, models.PROTECT, primary_key=True, related_name="demonstration")
    task = models.ForeignKey(Task, models.PROTECT, related_name="demonstrations")
    actions = models.JSONField()  # Each is {"text": its line, "step": the id of the step it was taken from, or null}.
    cuts = models.JSONField()  # The numbers of the actions after which a new group starts.
    published = models.JSONField(null=True)  # If imported: its "human-ground-truth" untouched, to be written back.
    defects = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.submission)

    @property
    def texts(self) -> list[str]:
        return [action["text"] for action in self.actions]

    @property
    def is_final(self) -> bool:
        return bool(self.submission.item.final_id == self.pk)

    @property
    def group_count(self) -> int:
        """As it is exported: an imported grouped list may have groups that the single list has no action for."""
        return len(self.cuts) + 1 if self.published is None else len(self.published["grouped-action"])
