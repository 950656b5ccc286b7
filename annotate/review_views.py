"""The reviewer's queue."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from annotate import review
from annotate.kinds import work_of
from projects.access import member_view
from projects.models import Member, Role


@member_view(Role.REVIEWER)
@require_safe
def waiting(request: HttpRequest, member: Member) -> HttpResponse:
    return HttpResponse()


@member_view(Role.REVIEWER)
@require_safe
@never_cache
def next_item(request: HttpRequest, member: Member) -> HttpResponse:
    item = review.next_for(member)
    return redirect(work_of(item.kind).review_url(item)) if item else redirect("review", member.project.name)
