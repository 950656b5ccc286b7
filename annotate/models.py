import uuid

from django.db import models
from django.db.models import Q

from projects.limits import NAME_CHARACTERS
from projects.models import Project, User
from trajectories.models import Run, Task


class Rater(models.Model):
    class Kind(models.TextChoices):
        PERSON = "person"
        MODEL = "model"
        SCRIPT = "script"

    project = models.ForeignKey(Project, models.PROTECT, related_name="raters")
    name = models.CharField(max_length=NAME_CHARACTERS)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.PERSON)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="raters")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name", "kind"], name="one_rater_a_name"),
            models.UniqueConstraint(fields=["project", "user"], name="one_rater_a_user"),
            models.CheckConstraint(condition=Q(kind__in=["person", "model", "script"]), name="known_rater_kind"),
        ]

    def __str__(self) -> str:
        return self.name if self.kind == self.Kind.PERSON else f"{self.name} ({self.kind})"


class Protocol(models.Model):
    """One version of a set of questions, with its guidelines."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="protocols")
    name = models.CharField(max_length=NAME_CHARACTERS)
    version = models.PositiveIntegerField()
    questions = models.JSONField()
    error_tags = models.JSONField(default=list)
    guidelines = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name", "version"], name="one_protocol_a_version")]

    def __str__(self) -> str:
        return f"{self.name} version {self.version}"


class WorkItem(models.Model):
    """Something to be done and reviewed: a task's plan, its demonstration, or a run under a protocol."""

    class Kind(models.TextChoices):
        PLAN = "plan"
        DEMONSTRATION = "demonstration"
        LABELLING = "labelling"

    project = models.ForeignKey(Project, models.PROTECT, related_name="items")
    kind = models.CharField(max_length=20, choices=Kind)
    task = models.ForeignKey(Task, models.PROTECT, null=True, related_name="items")
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="items")
    protocol_name = models.CharField(max_length=NAME_CHARACTERS, blank=True)
    final = models.OneToOneField("Submission", models.PROTECT, null=True, related_name="final_of")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task", "kind"], name="one_item_a_task"),
            models.UniqueConstraint(fields=["run", "protocol_name"], name="one_item_a_run"),
            models.CheckConstraint(
                condition=Q(kind="labelling", task__isnull=True, run__isnull=False)
                | Q(kind__in=["plan", "demonstration"], task__isnull=False, run__isnull=True),
                name="item_has_its_subject",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} of {self.run or self.task}"


class Submission(models.Model):
    """A rater's finished work on an item. The database refuses to change one; a correction replaces it."""

    item = models.ForeignKey(WorkItem, models.PROTECT, related_name="submissions")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="submissions")
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="replaced_by")
    assisted = models.BooleanField(default=False)  # The rater had seen others' answers or a model's suggestion.
    settled = models.BooleanField(default=False)  # A reviewer wrote it from others' submissions.
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.item} by {self.rater}"


class Labelling(models.Model):
    """A submission's answers on a run. As unchanging as the submission."""

    submission = models.OneToOneField(Submission, models.PROTECT, primary_key=True, related_name="labelling")
    run = models.ForeignKey(Run, models.PROTECT, related_name="labellings")
    protocol = models.ForeignKey(Protocol, models.PROTECT, related_name="labellings")
    plan_version = models.PositiveIntegerField(null=True)
    answers = models.JSONField(default=dict)
    steps = models.JSONField(default=list)  # Each is `StepLabel.as_json()`, in step order.

    def __str__(self) -> str:
        return str(self.submission)


class Draft(models.Model):
    """A person's unfinished work on an item. `annotate.drafts` explains how saves are ordered."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    item = models.ForeignKey(WorkItem, models.PROTECT, related_name="drafts")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="drafts")
    protocol = models.ForeignKey(Protocol, models.PROTECT, null=True, related_name="+")
    plan_version = models.PositiveIntegerField(null=True)
    corrects = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="+")
    content = models.JSONField(default=dict)
    revision = models.PositiveBigIntegerField(default=0)
    writer = models.CharField(max_length=64, blank=True)
    sequence = models.PositiveBigIntegerField(default=0)
    closed = models.BooleanField(default=False)  # Submitted or set aside. Its content is kept either way.
    submission = models.OneToOneField(Submission, models.PROTECT, null=True, related_name="draft")
    created_at = models.DateTimeField(auto_now_add=True)
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "rater"], condition=Q(closed=False), name="one_open_draft"),
            models.CheckConstraint(condition=Q(closed=True) | Q(submission__isnull=True), name="submitted_is_closed"),
        ]

    def __str__(self) -> str:
        return f"draft {self.item} by {self.rater}"


class Exposure(models.Model):
    """When a person was first shown another rater's submission."""

    user = models.ForeignKey(User, models.PROTECT, related_name="exposures")
    submission = models.ForeignKey(Submission, models.PROTECT, related_name="exposures")
    shown_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "submission"], name="one_first_exposure")]

    def __str__(self) -> str:
        return f"{self.user} saw {self.submission}"
