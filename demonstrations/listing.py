"""The list of demonstrations: its filters, totals and rows. It names defects, but quotes no action."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Func, IntegerField, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from demonstrations import defects
from demonstrations.models import Demonstration

PLACES_SHOWN = 3


class JSONLength(Func):
    function = "json_array_length"
    output_field = IntegerField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, function="jsonb_array_length", **extra)


_GROUPS = Coalesce(JSONLength(F("published__grouped-action")), JSONLength("cuts") + 1)
_SIZES = {"actions": JSONLength("actions"), "groups": _GROUPS, "defects": JSONLength("defects")}


@dataclass(frozen=True)
class NamedDefect:
    name: str
    places: str


def in_play(standing: QuerySet[Demonstration]) -> QuerySet[Demonstration]:
    """Less those that review passed over, whose defects no longer need mending."""
    final = F("submission__item__final")
    is_new = Q(pk__gt=F("submission__item__reviewed_through"))
    return standing.filter(Q(submission__item__final__isnull=True) | Q(pk=final) | is_new)


def ordered(found: QuerySet[Demonstration], sort: str) -> QuerySet[Demonstration]:
    """`sort` is a column's name, after a minus if the largest comes first."""
    by_task = ["task__domain", "task__key", "pk"]
    if size := _SIZES.get(sort.removeprefix("-")):
        return found.order_by(size.desc() if sort.startswith("-") else size.asc(), *by_task)
    return found.order_by(*(f"-{field}" if sort == "-task" else field for field in by_task))


def narrowed(found: QuerySet[Demonstration], *, search: str, domain: str) -> QuerySet[Demonstration]:
    for word in search.split()[:20]:
        found = found.filter(
            Q(task__instruction__icontains=word)
            | Q(task__key__icontains=word)
            | Q(submission__rater__name__icontains=word)
        )
    return found.filter(task__domain=domain) if domain else found


def with_defect(found: QuerySet[Demonstration], kind: str) -> QuerySet[Demonstration]:
    """`kind` may also be "any" or "none"."""
    if kind in defects.KINDS:
        # SQLite cannot look inside JSON lists. A message cannot match, since its quotation marks are escaped.
        return found.filter(defects__icontains=f'"kind": "{kind}"')
    return {"any": found.exclude(defects=[]), "none": found.filter(defects=[])}.get(kind, found)


def kind_choices(found: QuerySet[Demonstration], chosen: str) -> list[tuple[str, str, int]]:
    """Each kind that occurs, with its name and the number of demonstrations that have it."""
    counts: Counter[str] = Counter()
    for listed in found.values_list("defects", flat=True):
        counts.update({"any" if listed else "none", *(defect["kind"] for defect in listed)})
    names = {"none": "No defect", "any": "Any defect", **defects.KINDS}
    return [(kind, name, counts[kind]) for kind, name in names.items() if counts[kind] or kind == chosen]


def totals(found: QuerySet[Demonstration]) -> dict[str, int]:
    return found.aggregate(
        tasks=Count("task", distinct=True),
        actions=Sum(JSONLength("actions"), default=0),
        groups=Sum(_GROUPS, default=0),
    )


def named_defects(demonstration: Demonstration) -> list[NamedDefect]:
    places: dict[str, set[int]] = {}
    for defect in demonstration.defects:
        places.setdefault(defect["kind"], set()).update([defect["action"]] if "action" in defect else [])
    return [NamedDefect(name, _places(sorted(places[kind]))) for kind, name in defects.KINDS.items() if kind in places]


def _places(numbers: list[int]) -> str:
    more = f" and {len(numbers) - PLACES_SHOWN} more" if len(numbers) > PLACES_SHOWN else ""
    return f"at action{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:PLACES_SHOWN]))}{more}" if numbers else ""
