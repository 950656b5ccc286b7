"""Search, filters, sort and paging, read from the URL.

A list offers only what the member may see, and whatever it does not offer is ignored.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest

PAGE_SIZE = 50
SEARCH_CHARACTERS = 200


@dataclass(frozen=True)
class Option:
    value: str
    label: str
    test: Q


@dataclass(frozen=True)
class Filter:
    name: str
    any_label: str
    options: Sequence[Option]

    def choice(self, request: HttpRequest) -> Option | None:
        return next((option for option in self.options if option.value == request.GET.get(self.name)), None)


@dataclass(frozen=True)
class Listing:
    page: Page[Any]
    search: str
    filters: list[tuple[Filter, Option | None]]
    sort: str
    narrowed: bool

    @property
    def page_numbers(self) -> list[int | str]:
        return list(self.page.paginator.get_elided_page_range(self.page.number, on_each_side=2, on_ends=1))


def list_rows(
    request: HttpRequest,
    rows: QuerySet[Any],
    *,
    searched: Sequence[str],
    filters: Sequence[Filter],
    sorts: Mapping[str, Sequence[str]],
    last: Sequence[str],
) -> Listing:
    """The first of `sorts` is the default. `last` breaks ties, so that no row is on two pages."""
    search = request.GET.get("q", "")[:SEARCH_CHARACTERS].strip()
    chosen = [(one, one.choice(request)) for one in filters]
    tests = [option.test for _, option in chosen if option]
    for word in search.split():
        tests.append(Q(*((f"{field}__icontains", word) for field in searched), _connector=Q.OR))
    sort = request.GET.get("sort", "")
    if sort.removeprefix("-") not in sorts:
        sort = next(iter(sorts))
    # The databases disagree on where nulls go.
    fields = [F(field) for field in sorts[sort.removeprefix("-")]]
    order = [field.desc(nulls_last=True) if sort[0] == "-" else field.asc(nulls_last=True) for field in fields]
    paginator = Paginator(rows.filter(*tests).order_by(*order, *last), PAGE_SIZE)
    return Listing(paginator.get_page(request.GET.get("page")), search, chosen, sort, narrowed=bool(tests))
