from typing import Any

from django.urls import reverse

from annotate import queue_views
from annotate.api import DraftView
from annotate.models import Draft, Submission, WorkItem
from demonstrations import drafting, writing


class DemonstrationDraftView(DraftView):
    kind = WorkItem.Kind.DEMONSTRATION

    def clean(self, draft: Draft, content: dict[str, Any]) -> dict[str, Any]:
        checked = drafting.Content.model_validate(content)
        writing.check_steps(drafting.task_of(draft), (line.step for line in checked.lines))
        return checked.as_json()

    def finish(self, draft: Draft) -> Submission:
        return drafting.submit_draft(draft).submission

    def next_url(self, draft: Draft) -> str:
        if draft.submission and self.request.query_params.get("from") == "queue":
            return queue_views.next_url(self.member, draft.submission)
        return reverse("demonstration-show", args=[self.member.project.name, draft.submission_id])
