"""The filters that the lists of tasks and of runs share."""

from django.db.models import Q

from projects import policy
from projects.models import Member
from stepmark.pages.listing import Filter, Option

SCORES = [
    Option("full", "Score 1", Q(score=1)),
    Option("partial", "Between 0 and 1", Q(score__gt=0, score__lt=1)),
    Option("zero", "Score 0", Q(score=0)),
    Option("none", "No score", Q(score__isnull=True)),
]


def by_domain(member: Member, field: str) -> Filter:
    domains = sorted(member.project.tasks.values_list("domain", flat=True).distinct())
    # An empty value means any domain.
    options = [Option(domain or "/", domain or "No domain", Q((field, domain))) for domain in domains]
    return Filter("domain", "Any domain", options)


def by_agent_and_score(member: Member) -> list[Filter]:
    """Filters on runs, less those that the member is blind to."""
    sight = policy.sight(member)
    offered = []
    if sight.agent:
        agents = member.project.agents.order_by("name")
        offered.append(Filter("agent", "Any agent", [Option(one.name, one.name, Q(agent=one)) for one in agents]))
    if sight.score:
        offered.append(Filter("score", "Any score", SCORES))
    return offered
