"""Prints figures beside their targets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    at_most: float | None = None  # None for a figure that is only there to compare with.

    @property
    def missed(self) -> bool:
        return self.at_most is not None and self.value > self.at_most


def show(figures: list[Figure]) -> int:
    """Returns the exit status."""
    width = max(len(figure.name) for figure in figures)
    for figure in figures:
        target = "" if figure.at_most is None else f"target ≤ {figure.at_most:g}  {'MISS' if figure.missed else 'ok'}"
        print(f"{figure.name:{width}}  {figure.value:9.2f} {figure.unit:4} {target}".rstrip())
    return int(any(figure.missed for figure in figures))
