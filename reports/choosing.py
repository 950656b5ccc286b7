"""Finds the protocol and the raters that the reader named."""

from collections.abc import Sequence

from annotate.models import Rater
from projects.refusals import Refused
from reports.report import Choices


def choose_protocol(names: Sequence[str], choices: Choices, *, having: str, also: Sequence[str] = ()) -> str:
    """`names` have something to report, the likeliest first. Those in `also` may be named, and give an empty report."""
    if choices.protocol in (*names, *also):
        return choices.protocol
    if choices.protocol:
        raise Refused(f"No protocol named {choices.protocol} has {having}. Choose: {', '.join(names)}.")
    if len(names) > 1 and not choices.guess:
        raise Refused(f"Several protocols have {having}. Choose with --protocol: {', '.join(names)}.")
    return names[0]


def choose_rater(raters: Sequence[Rater], name: str, protocol: str = "") -> Rater:
    """A person and a model may share a name; "NAME (model)" then picks the model."""
    found = [rater for rater in raters if str(rater) == name] or [rater for rater in raters if rater.name == name]
    if len(found) == 1:
        return found[0]
    work = f"labellings under {protocol}" if protocol else "submitted anything"
    fault = f"Several raters are named {name}." if found else f"No rater named {name} has {work}."
    raise Refused(f"{fault} Choose: {', '.join(map(str, found or raters))}." if raters else fault)
