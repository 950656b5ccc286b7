"""Reads the `action` of one line of a log."""

from dataclasses import dataclass

from trajectories.actions import Action


@dataclass(frozen=True)
class ParsedStep:
    actions: tuple[Action, ...]
    raw: str
    comments: str = ""
    pointer: tuple[float, float] | None = None


def parse_step(
    logged: object, *, pointer: tuple[float, float] | None = None, screen: tuple[int, int] | None = None
) -> ParsedStep:
    return ParsedStep((Action(type="other", text=str(logged)),), str(logged))
