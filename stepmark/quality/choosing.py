"""Which queue a page is about."""

from collections.abc import Sequence

from django.http import Http404, HttpRequest

from annotate.models import Queue


def chosen_queue(request: HttpRequest, among: Sequence[Queue], default: Queue) -> Queue:
    asked = request.GET.get("queue", str(default.pk))
    for queue in among:
        if str(queue.pk) == asked:
            return queue
    raise Http404
