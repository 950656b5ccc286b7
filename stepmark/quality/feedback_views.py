from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from annotate import gold, grading, states, submissions
from annotate.models import Labelling
from projects.access import member_view
from projects.models import Member
from stepmark.quality import feedback


@member_view()
@require_safe
@never_cache
def qualifying_feedback(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    """For the one who submitted it, and for a lead who is deciding whether to admit them."""
    labelling = get_object_or_404(Labelling, run__project=member.project, pk=pk)
    submission, item = labelling.submission, labelling.submission.item
    is_own = submission.rater.user_id == member.user_id
    if not (is_own or member.leads) or not gold.feedback_url(submission):
        raise Http404
    context: dict[str, Any] = {"run": labelling.run, "submission": submission, "is_own": is_own}
    if item.final:  # As in the round: their first answers, as carried to the key's plan.
        theirs = Labelling.objects.filter(submission__item=item, submission__rater=submission.rater)
        labelling = theirs.filter(plan_version=item.final.labelling.plan_version).order_by("pk").first() or labelling
    if item.final and (grade := grading.grade(labelling, key := item.final.labelling)):
        submissions.note_shown(member, item.final)
        submissions.note_shown(member, submission)
        context |= {
            "grade": grade,
            "answers": feedback.run_lines(labelling, key, grade),
            "steps": feedback.step_lines(labelling, key, grade),
        }
    context["round"] = gold.round_owed(member, states.queue_of(item)) if is_own else None
    return render(request, "quality/feedback.html", context)
