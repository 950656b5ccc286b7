from django.http import HttpRequest, HttpResponse

from projects.access import member_view
from projects.models import Member, Role


@member_view(Role.LEAD)
def queues(request: HttpRequest, member: Member) -> HttpResponse:
    return HttpResponse()
