"""Everything that the report says, before it is laid out."""

from dataclasses import dataclass

from annotate.models import Rater
from reports.agreement import measures
from reports.agreement.answers import read_answers
from reports.agreement.demonstrations import DemonstrationFigures, of_demonstrations
from reports.agreement.scope import Scope, left_out, not_people


@dataclass(frozen=True)
class Findings:
    scope: Scope
    raters: list[Rater]  # Those whose work is in a figure.
    questions: list[measures.QuestionFigures]
    runs: list[measures.RunFigures]
    demonstrations: DemonstrationFigures
    left_out: dict[str, int]
    warnings: list[str]


def find(scope: Scope) -> Findings:
    answers = read_answers(scope, scope.runs)
    demonstrations = of_demonstrations(scope)
    used = {scope.raters[side.rater] for run in scope.runs for side in run.sides} | demonstrations.raters
    raters = [rater for rater in scope.raters if rater in used]
    warnings = [*not_people(raters), *answers.warnings]
    if mixed := sum(len(run.columns.by_version) > 1 for run in answers.runs if run.columns):
        warnings.append(
            f"On {mixed:,} of the runs the raters had different versions of the plan. "
            "Only the subgoals that those share are compared."
        )
    questions = [measures.of_question(answers, question) for question in answers.questions]
    return Findings(scope, raters, questions, measures.of_runs(answers), demonstrations, left_out(scope), warnings)
