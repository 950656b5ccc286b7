"""The Settings page."""

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from annotate.models import Rater
from projects.access import member_view
from projects.models import Member, Role
from stepmark.team.project_settings import SWITCHES, configure


@member_view(Role.LEAD)
@require_http_methods(["GET", "POST"])
def settings(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    raters = project.raters.exclude(kind=Rater.Kind.PERSON).order_by("name")
    # A form with every box clear is otherwise the same as an empty request, which must not switch blindness off.
    if "save" in request.POST:
        stand_ins = [rater for rater in raters if str(rater.pk) in request.POST.getlist("stands_in")]
        configure(by=member, switches={name: name in request.POST for name in SWITCHES}, stand_ins=stand_ins)
        messages.success(request, "The settings are saved.")
        return redirect("settings", project.name)
    context = {
        "switches": {name: {"name": name, "label": SWITCHES[name], "on": getattr(project, name)} for name in SWITCHES},
        "raters": raters.annotate(submitted=Count("submissions", filter=Q(submissions__replaced_by__isnull=True))),
    }
    return render(request, "team/settings.html", context)
