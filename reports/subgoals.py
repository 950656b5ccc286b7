"""Each agent's subgoal scores. docs/methods.md defines the figures."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from annotate import labellings
from annotate.models import Rater
from annotate.protocols import SUBGOALS
from projects.models import Project
from projects.refusals import Refused
from reports.report import Choices, Column, Menu, Report, Row, RunNote, Table
from stats.bootstrap import Estimate, Share, estimate_rate
from subgoals.scoring import Apart, Score, ScoredRun, score_runs

FIGURES = {
    "solved": Column("Solved", "Runs that complete every feasible subgoal.", "run"),
    "subgoals_completed": Column("Subgoals completed", "Mean share of a run’s feasible subgoals.", "run"),
    "irrelevant_steps": Column("Irrelevant steps", "Share of all steps that serve no subgoal.", "step"),
}
APART = {
    Apart.UNLABELLED: Column("Not labelled"),
    Apart.AWAITING_REVIEW: Column("Awaiting review", "No final, nor just one by a person."),
    Apart.PARTLY_LABELLED: Column("Partly labelled", "Some steps have no label."),
    Apart.NO_FEASIBLE_SUBGOAL: Column("No feasible subgoal", "The plan leaves nothing to complete."),
}


@dataclass(frozen=True)
class AgentScores:
    name: str
    runs: int
    tasks: int
    figures: dict[str, Estimate]
    apart: dict[Apart, int]


def build(project: Project, choices: Choices) -> Report:
    protocols = _protocols(project)
    protocol = _choose_protocol(protocols, choices)
    raters = _raters(project, protocol)
    rater = _choose_rater(raters, choices.rater, protocol)
    scored = score_runs(project, protocol, rater)
    agents = _by_agent(scored)
    used = Counter(one.rater for one in scored if one.rater and isinstance(one.result, Score))
    warnings = _warnings(used, scored)
    source = f"the labellings by {rater}" if rater else "each run’s final labelling, or else its only one by a person"
    return Report(
        title="Subgoal scores",
        basis=f"{used.total():,} of {len(scored):,} runs scored, from {source}. Protocol: {protocol}.",
        warnings=warnings,
        tables=_tables(agents),
        data={
            "agents": {agent.name: _as_json(agent) for agent in agents},
            "protocol": protocol,
            "rater": rater and rater.name,
            "labelled_by": [{"rater": r.name, "rater_kind": r.kind, "runs": used[r]} for r in raters if r in used],
            "warnings": warnings,
        },
        sheet=_sheet(agents, warnings),
        menus=[
            Menu("protocol", "Protocol", protocol, [(name, name) for name in protocols]),
            Menu("rater", "Labels", str(rater or ""), [("", "Final labels"), *((str(r), str(r)) for r in raters)]),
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


def _choose_protocol(names: list[str], choices: Choices) -> str:
    if choices.protocol in (*names, SUBGOALS):
        return choices.protocol
    if choices.protocol:
        raise Refused(f"No protocol named {choices.protocol} has labellings of subgoals. Choose: {', '.join(names)}.")
    if len(names) > 1 and not choices.guess:
        raise Refused(f"Several protocols have labellings of subgoals. Choose with --protocol: {', '.join(names)}.")
    return names[0]


def _raters(project: Project, protocol: str) -> list[Rater]:
    standing = labellings.standing(project).filter(protocol__name=protocol)
    return sorted(project.raters.filter(pk__in=standing.values("submission__rater")), key=str)


def _choose_rater(raters: list[Rater], name: str, protocol: str) -> Rater | None:
    """A person and a model may share a name; "NAME (model)" then picks the model."""
    if not name:
        return None
    found = [rater for rater in raters if str(rater) == name] or [rater for rater in raters if rater.name == name]
    if len(found) == 1:
        return found[0]
    fault = f"Several raters are named {name}." if found else f"No rater named {name} has labellings under {protocol}."
    raise Refused(f"{fault} Choose: {', '.join(map(str, found or raters))}." if raters else fault)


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
            warnings.append(
                f"Labels by {kind.value}s, not by people, are behind {sum(used[rater] for rater in raters):,} of the "
                f"{used.total():,} scored runs: {', '.join(rater.name for rater in raters)}."
            )
    if not used and any(one.result is Apart.AWAITING_REVIEW for one in scored):
        warnings.append("No run is scored while the labelled ones await review. Choose a rater to score from theirs.")
    return warnings


def _tables(agents: list[AgentScores]) -> list[Table]:
    if not agents:
        return []
    scores = [Row(agent.name, list(agent.figures.values()), {"agent": agent.name}) for agent in agents if agent.runs]
    counts = [Row(a.name, [a.runs, a.tasks, *a.apart.values()], {"agent": a.name}) for a in agents]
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
