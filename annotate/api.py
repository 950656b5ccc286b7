"""The route that editors save through. Each kind of work subclasses it."""

from typing import Any, ClassVar
from uuid import UUID

import pydantic
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate import drafts
from annotate.models import Draft, Submission, WorkItem
from projects.api import MemberAPIView
from projects.refusals import Refused


class SaveSerializer(serializers.Serializer[drafts.Save]):
    writer = serializers.SlugField(max_length=64)
    sequence = serializers.IntegerField(min_value=1, max_value=2**53)
    revision = serializers.IntegerField(min_value=0, max_value=2**53)
    content = serializers.DictField()
    submit = serializers.BooleanField(default=False)
    active_ms = serializers.IntegerField(min_value=0, max_value=2**40, default=0)


def draft_state(draft: Draft) -> dict[str, Any]:
    """A draft as static/js/autosave.js takes it."""
    return {
        "id": str(draft.pk),
        "revision": draft.revision,
        "writer": draft.writer,
        "sequence": draft.sequence,
        "content": draft.content,
        "closed": draft.closed,
        "activeMs": draft.active_ms,
    }


class DraftView(MemberAPIView):
    kind: ClassVar[WorkItem.Kind]
    reviewing: ClassVar[bool] = False

    def clean(self, draft: Draft, content: dict[str, Any]) -> dict[str, Any]:
        """The content as it is to be stored. Raises `Refused` or pydantic's `ValidationError`."""
        raise NotImplementedError

    def finish(self, draft: Draft) -> Submission | None:
        """Turns the draft's content into a submission or a reviewer's decision, or raises `Refused`."""
        raise NotImplementedError

    def next_url(self, draft: Draft) -> str:
        """Where the page goes once the draft is submitted."""
        raise NotImplementedError

    def put(self, request: Request, project: str, draft_id: UUID) -> Response:
        own = Draft.objects.filter(
            rater__project=self.member.project, rater__user=self.member.user, reviewing=self.reviewing
        )
        draft = get_object_or_404(own.select_related("item__run", "rater"), pk=draft_id, item__kind=self.kind)
        serializer = SaveSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        fields = dict(serializer.validated_data)
        try:
            fields["content"] = self.clean(draft, fields["content"])
            draft = drafts.save_draft(draft=draft, save=drafts.Save(**fields), finish=self.finish)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise Refused(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
        except drafts.Conflict as conflict:
            return Response(draft_state(conflict.draft), status=409)
        next_url = self.next_url(draft) if draft.closed else None
        return Response({"saved": draft.sequence, "revision": draft.revision, "next": next_url})
