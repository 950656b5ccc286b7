"""The findings for programs: JSON, and CSV with one figure a row."""

from typing import Any

from reports.agreement.findings import Findings
from reports.agreement.measures import QuestionFigures, RunFigures
from stats.bootstrap import Estimate

_HEADER = ["section", "question", "figure", "first", "second", "task", "agent", "trial", "value", "low", "high", "n"]
_Line = dict[str, str | float | None]


def as_json(findings: Findings) -> dict[str, Any]:
    names = _names(findings)
    return {
        "questions": {one.question.name: _question(one, names) for one in findings.questions},
        "protocol": findings.scope.protocol,
        "raters": [{"rater": r.name, "rater_kind": r.kind, "stands_in": r.stands_in} for r in findings.raters],
        "runs": [_run(one, names) for one in findings.runs],
        "demonstrations": {"tasks": findings.demonstrations.tasks, **_figures(findings.demonstrations.figures)},
        "left_out": findings.left_out,
        "warnings": findings.warnings,
    }


def as_sheet(findings: Findings) -> list[list[str | float | None]]:
    names = _names(findings)
    lines: list[_Line] = [{"section": "warning", "note": warning} for warning in findings.warnings]
    for one in findings.questions:
        name = one.question.name
        for figure, estimate in one.figures.items():
            lines.append(_line(estimate, section="question", question=name, figure=figure))
        for (a, b), kappa in one.kappas.items():
            lines.append(_line(kappa, section="pair", question=name, figure="kappa", first=names[a], second=names[b]))
        for a, b in zip(*one.confusion.nonzero(), strict=True):
            cell: _Line = {"first": one.labels[a], "second": one.labels[b], "value": int(one.confusion[a, b])}
            lines.append({"section": "confusion", "question": name, "figure": "pairs", **cell})
    for run in findings.runs:
        which: _Line = {"section": "run", "task": run.run.task, "agent": run.run.agent, "trial": run.run.trial}
        for figure, count in [("steps_differing", run.steps), ("questions_differing", run.questions)]:
            if count.whole:
                lines.append({**which, "figure": figure, "value": count.part, "n": count.whole})
    for figure, estimate in findings.demonstrations.figures.items():
        lines.append(_line(estimate, section="demonstrations", figure=figure))
    lines += [{"section": "left_out", "figure": why, "value": count} for why, count in findings.left_out.items()]
    header = [*_HEADER, "note"]
    return [list(header), *([line.get(column) for column in header] for line in lines)]


def _names(findings: Findings) -> list[str]:
    """Bare names, unless a person and a model share one."""
    bare = [rater.name for rater in findings.scope.raters]
    return [rater.name if bare.count(rater.name) == 1 else str(rater) for rater in findings.scope.raters]


def _question(one: QuestionFigures, names: list[str]) -> dict[str, Any]:
    return {
        "items_compared": one.items_compared,
        "level": one.level,
        **_figures(one.figures),
        "pairs": [
            {
                "raters": [names[a], names[b]],
                "n": kappa.n,
                "kappa": kappa.value,
                "kappa_interval": kappa.interval and list(kappa.interval),
                "undefined": {"kappa": kappa.reason} if kappa.reason else {},
            }
            for (a, b), kappa in one.kappas.items()
        ],
        "confusion": {"answers": one.labels, "counts": one.confusion.tolist()},
    }


def _figures(figures: dict[str, Estimate]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, figure in figures.items():
        found |= {name: figure.value, f"{name}_interval": figure.interval and list(figure.interval)}
    return found | {
        "n": {name: figure.n for name, figure in figures.items()},
        "undefined": {name: figure.reason for name, figure in figures.items() if figure.reason},
    }


def _run(one: RunFigures, names: list[str]) -> dict[str, Any]:
    return {
        "task": one.run.task,
        "agent": one.run.agent,
        "trial": one.run.trial,
        "raters": [names[side.rater] for side in one.run.sides],
        "steps_compared": one.steps.whole,
        "steps_differing": one.steps.part,
        "questions_compared": one.questions.whole,
        "questions_differing": one.questions.part,
    }


def _line(estimate: Estimate, **what: str) -> _Line:
    low, high = estimate.interval or (None, None)
    note = estimate.reason and f"undefined: {estimate.reason}"
    return {**what, "value": estimate.value, "low": low, "high": high, "n": estimate.n, "note": note}
