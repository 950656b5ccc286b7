"""The sample's tasks. Each module has a `set_up` and a `check` of the home folder, a plan and three scripts."""

from . import expense_claim, meeting_notes, tidy_downloads

TASKS = (expense_claim.TASK, tidy_downloads.TASK, meeting_notes.TASK)
