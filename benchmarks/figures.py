"""Prints figures beside their targets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    at_most: float | None = None  # None for a figure that is only there to compare with.
    at_least: float | None = None

    @property
    def missed(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)


def show(figures: list[Figure]) -> int:
    """Returns the exit status."""
    width = max(len(figure.name) for figure in figures)
    for figure in figures:
        bounds = [f"{sign} {end:g}" for sign, end in [("≥", figure.at_least), ("≤", figure.at_most)] if end is not None]
        target = f"target {', '.join(bounds)}  {'MISS' if figure.missed else 'ok'}" if bounds else ""
        print(f"{figure.name:{width}}  {figure.value:9.2f} {figure.unit:4} {target}".rstrip())
    return int(any(figure.missed for figure in figures))
