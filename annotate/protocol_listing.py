"""A project's protocols, with how much each has been used."""

from dataclasses import dataclass

from django.db.models import Count

from annotate import labellings, protocols
from annotate.models import Protocol, WorkItem
from projects.models import Project


@dataclass(frozen=True)
class Listed:
    versions: list[tuple[Protocol, int]]  # The newest first, each with its count of labellings.
    is_open: bool

    @property
    def latest(self) -> Protocol:
        return self.versions[0][0]

    @property
    def labellings(self) -> int:
        return sum(count for _, count in self.versions)

    @property
    def is_built_in(self) -> bool:
        return self.latest.name in protocols.BUILT_IN


def listed(project: Project) -> list[Listed]:
    """The subgoal protocol first, then by name. A corrected labelling counts once."""
    for name in protocols.BUILT_IN:
        protocols.find_protocol(project, name)
    counts = dict(labellings.standing(project).values_list("protocol").annotate(Count("pk")))
    opened = dict(project.queues.filter(kind=WorkItem.Kind.LABELLING).values_list("protocol_name", "is_open"))
    versions: dict[str, list[tuple[Protocol, int]]] = {}
    for protocol in project.protocols.order_by("-version"):
        versions.setdefault(protocol.name, []).append((protocol, counts.get(protocol.pk, 0)))
    names = sorted(versions, key=lambda name: (name != protocols.SUBGOALS, name))
    return [Listed(versions[name], opened.get(name, name == protocols.SUBGOALS)) for name in names]
