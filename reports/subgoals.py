"""Each agent's subgoal scores. docs/methods.md defines the figures."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from django.template.defaultfilters import pluralize

from annotate import labellings
from annotate.models import Rater
from annotate.protocols import SUBGOALS
from projects.models import Project
from reports.choosing import choose_protocol, choose_rater
from reports.links import link
from reports.report import Choices, Column, Empty, Menu, Report, Row, RunNote, Section, Table
from stats.bootstrap import Estimate, Share, estimate_rate
from subgoals.scoring import Apart, Score, ScoredRun, score_runs

FIGURES = {
    "solved": Column("Solved", "Runs that complete every feasible subgoal.", "run"),
    "subgoals_completed": Column("Subgoals completed", "Mean share of a run’s feasible subgoals.", "run"),
    "irrelevant_steps": Column("Irrelevant steps", "Share of all steps that serve no subgoal.", "step"),
}
APART = {
    Apart.UNLABELLED: Column("Not labelled"),
    Apart.AWAITING_REVIEW: Column("Awaiting review", "A reviewer has yet to say which labelling counts."),
    Apart.PARTLY_LABELLED: Column("Partly labelled", "Some steps have no label."),
    Apart.NO_FEASIBLE_SUBGOAL: Column("No feasible subgoal", "The plan leaves nothing to complete."),
}
INTERVALS = (
    "Intervals resample whole tasks, smoothed by half a made-up task that scores 0 and half a one that scores 1. "
    "On one or two tasks they come mostly from that smoothing. More runs of the same tasks do not narrow them."
)


@dataclass(frozen=True)
class AgentScores:
    name: str
    runs: int
    tasks: int
    figures: dict[str, Estimate]
    apart: dict[Apart, int]


def build(project: Project, choices: Choices) -> Report:
    protocols = _protocols(project)
    protocol = choose_protocol(protocols, choices, having="labellings of subgoals", also=[SUBGOALS])
    raters = _raters(project, protocol)
    rater = choose_rater(raters, choices.rater, protocol) if choices.rater else None
    scored = score_runs(project, protocol, rater)
    agents = _by_agent(scored)
    used = Counter(one.rater for one in scored if one.rater and isinstance(one.result, Score))
    warnings = _warnings(used, scored)
    source = f"the labellings by {rater}" if rater else "each run’s final labelling, or else its only one by a person"
    excluded = project.runs.filter(task__excluded=True).count()
    left_out = f" Left out: {excluded:,} run{pluralize(excluded)} of excluded tasks." if excluded else ""
    return Report(
        title="Subgoal scores",
        basis=f"{used.total():,} of {len(scored):,} runs scored, from {source}. Protocol: {protocol}.{left_out}",
        warnings=warnings,
        sections=_sections(project, agents),
        intervals=INTERVALS,
        data={
            "agents": {agent.name: _as_json(agent) for agent in agents},
            "protocol": protocol,
            "rater": rater and rater.name,
            "labelled_by": [
                {"rater": r.name, "rater_kind": r.kind, "stands_in": r.stands_in, "runs": used[r]}
                for r in raters
                if r in used
            ],
            "self_reviewed": _self_reviewed(scored),
            "excluded_runs": excluded,
            "warnings": warnings,
        },
        sheet=_sheet(agents, [*warnings, left_out.strip()] if excluded else warnings),
        menus=[
            Menu("protocol", "Protocol", [protocol], [(name, name) for name in protocols]),
            Menu("rater", "Labels", [str(rater or "")], [("", "Final labels"), *((str(r), str(r)) for r in raters)]),
        ],
        run_notes=[
            RunNote(one.run.slug, f"{one.run.task} by {one.run.agent}", APART[one.result].heading)
            for one in scored
            if isinstance(one.result, Apart) and one.rater
        ],
    )


def _protocols(project: Project) -> list[str]:
    """Those with labellings against plans, the built-in one first."""
    against_plans = labellings.standing(project).filter(plan_version__isnull=False)
    names = set(against_plans.values_list("protocol__name", flat=True).distinct())
    return sorted(names, key=lambda name: (name != SUBGOALS, name)) or [SUBGOALS]


def _raters(project: Project, protocol: str) -> list[Rater]:
    standing = labellings.standing(project).filter(protocol__name=protocol)
    return sorted(project.raters.filter(pk__in=standing.values("submission__rater")), key=str)


def _by_agent(scored: list[ScoredRun]) -> list[AgentScores]:
    """Best first."""
    runs = defaultdict(list)
    for one in scored:
        runs[one.run.agent.name].append(one)

    def rank(agent: AgentScores) -> tuple[bool, float, float, str]:
        solved, completed = agent.figures["solved"].value, agent.figures["subgoals_completed"].value
        return not agent.runs, -(solved or 0), -(completed or 0), agent.name

    return sorted((_agent_scores(name, its_runs) for name, its_runs in runs.items()), key=rank)


def _agent_scores(name: str, runs: list[ScoredRun]) -> AgentScores:
    scores = [(one.run.task_id, one.result) for one in runs if isinstance(one.result, Score)]
    shares = {
        "solved": [Share(task, score.solved) for task, score in scores],
        "subgoals_completed": [Share(task, score.completed / score.feasible) for task, score in scores],
        "irrelevant_steps": [Share(task, score.irrelevant, score.steps) for task, score in scores],
    }
    reason = "the scored runs have no steps" if scores else "no run is scored"
    return AgentScores(
        name=name,
        runs=len(scores),
        tasks=len({task for task, _ in scores}),
        figures={figure: estimate_rate(shares[figure], if_empty=reason) for figure in FIGURES},
        apart={why: sum(one.result is why for one in runs) for why in APART},
    )


def _warnings(used: Counter[Rater], scored: list[ScoredRun]) -> list[str]:
    warnings = []
    for kind in (Rater.Kind.SCRIPT, Rater.Kind.MODEL):
        if raters := sorted((rater for rater in used if rater.kind == kind), key=str):
            stand_ins = ", ".join(rater.name for rater in raters if rater.stands_in)
            warnings.append(
                f"Labels by {kind.value}s, not by people, are behind {sum(used[rater] for rater in raters):,} of the "
                f"{used.total():,} scored runs: {', '.join(rater.name for rater in raters)}."
                + (stand_ins and f" Counted as stand-ins for people: {stand_ins}.")
            )
    if own := _self_reviewed(scored):
        warnings.append(
            f"Self-reviewed finals are behind {own:,} of the {used.total():,} scored runs: "
            "the reviewer had also labelled the run, which a solo project allows."
        )
    if not used and any(one.result is Apart.AWAITING_REVIEW for one in scored):
        warnings.append("No run is scored while the labelled ones await review. Choose a rater to score from theirs.")
    return warnings


def _self_reviewed(scored: list[ScoredRun]) -> int:
    return sum(one.self_reviewed for one in scored if isinstance(one.result, Score))


def _sections(project: Project, agents: list[AgentScores]) -> list[Section]:
    if not agents:
        return [Empty("Nothing to report yet", "Figures appear here once runs are imported and labelled.")]
    runs = {agent.name: link("runs", project, agent=agent.name) for agent in agents}
    scores = [Row(agent.name, list(agent.figures.values()), runs[agent.name]) for agent in agents if agent.runs]
    counts = [Row(a.name, [a.runs, a.tasks, *a.apart.values()], runs[a.name]) for a in agents]
    counted = [Column("Scored"), Column("On tasks", "The tasks of the scored runs."), *APART.values()]
    unscored = ", ".join(agent.name for agent in agents if not agent.runs)
    note = unscored and f"Undefined, as no run is scored: {unscored}."
    return [Table("Scores", "Agent", list(FIGURES.values()), scores, note), Table("Runs", "Agent", counted, counts)]


def _as_json(agent: AgentScores) -> dict[str, Any]:
    figures = agent.figures.items()
    return {
        "runs": agent.runs,
        **{name: figure.value for name, figure in figures},
        "tasks": agent.tasks,
        "n": {name: figure.n for name, figure in figures},
        "intervals": {name: figure.interval and list(figure.interval) for name, figure in figures},
        "undefined": {name: figure.reason for name, figure in figures if figure.value is None},
        "apart": {why.value: count for why, count in agent.apart.items()},
    }


def _sheet(agents: list[AgentScores], warnings: list[str]) -> list[list[str | float | None]]:
    names = [f"{figure}{part}" for figure in FIGURES for part in ("", "_low", "_high", "_n")]
    sheet: list[list[str | float | None]] = [["agent", "runs", "tasks", *names, *APART, "undefined", "warnings"]]
    for agent in agents:
        figures = agent.figures.values()
        cells = [cell for figure in figures for cell in (figure.value, *(figure.interval or (None, None)), figure.n)]
        reason = next((figure.reason for figure in figures if figure.reason), "")
        sheet.append([agent.name, agent.runs, agent.tasks, *cells, *agent.apart.values(), reason, " ".join(warnings)])
    return sheet
