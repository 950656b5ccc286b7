"""Checks the values that logged calls pass."""

from typing import Literal

from projects.text import storable
from trajectories.parsing.keys import key_name

Button = Literal["left", "middle", "right"]

LARGEST_NUMBER = 1e9
_LONGEST_KEY = 40
_BUTTONS: dict[str, Button] = {
    **dict.fromkeys(("left", "primary", "1"), "left"),
    **dict.fromkeys(("middle", "wheel", "2"), "middle"),
    **dict.fromkeys(("right", "secondary", "3"), "right"),
}


class NotUnderstood(Exception):
    """What this did cannot be told without running it, so it becomes `other`."""


class TooMuch(Exception):
    """The step would cost more time or memory than any real one."""


def as_number(value: object) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= LARGEST_NUMBER:
        return value
    raise NotUnderstood


def as_count(value: object) -> int:
    count = as_number(value)
    if count < 0 or count != int(count):
        raise NotUnderstood
    return int(count)


def as_text(value: object) -> str:
    if isinstance(value, str):
        return storable(value)
    raise NotUnderstood


def as_key(value: object) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= _LONGEST_KEY:
        raise NotUnderstood
    return key_name(storable(value))


def as_keys(value: object) -> tuple[str, ...]:
    """One key, or a list of them."""
    if isinstance(value, list | tuple) and value:
        return tuple(map(as_key, value))
    return (as_key(value),)


def as_button(value: object) -> Button:
    if value is None:
        return "left"
    if button := _BUTTONS.get(value.lower() if isinstance(value, str) else str(as_number(value))):
        return button
    raise NotUnderstood
