from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from projects.access import member_view
from projects.models import Member


@member_view()
def plan(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    get_object_or_404(member.project.tasks, pk=pk)
    return render(request, "base.html")
