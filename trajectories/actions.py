"""The one typed action model that every format is read into."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

ActionType = Literal[
    "click",
    "move",
    "drag",
    "scroll",
    "type",
    "hotkey",
    "key_down",
    "key_up",
    "mouse_down",
    "mouse_up",
    "wait",
    "screenshot",
    "done",
    "fail",
    "ask_user",
    "other",
]

Number = Annotated[int | float, Field(ge=-1e9, le=1e9)]


class Action(BaseModel):
    """Something done to a desktop. Coordinates are pixels of the screen before, unless `unscaled` is set."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    type: ActionType
    x: Number | None = Field(default=None, description="Where the pointer acts, or where a drag starts.")
    y: Number | None = None
    to_x: Number | None = Field(default=None, description="Where a drag ends.")
    to_y: Number | None = None
    unscaled: bool = Field(default=False, description="The coordinates are a model's own, on an unknown scale.")
    button: Literal["left", "middle", "right"] = "left"
    count: int = Field(default=1, ge=1, description="Clicks in a row, or presses of a hotkey.")
    keys: tuple[str, ...] = Field(default=(), description="Lower-case key names: pressed, or held during a click.")
    text: str = Field(default="", description="What was typed or asked; for `other`, the source text.")
    dx: Number = Field(default=0, description="Scroll clicks to the right.")
    dy: Number = Field(default=0, description="Scroll clicks downwards.")
    seconds: Number | None = None

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def describe(self) -> str:
        """The action in a few words, as pages show it."""
        at = _point(self.x, self.y)
        keys = "+".join(self.keys)
        match self.type:
            case "click":
                times = {1: "", 2: "double", 3: "triple"}.get(self.count, f"{self.count}×")
                words = [keys, times, "" if self.button == "left" else self.button, "click", at]
            case "drag":
                words = [keys, "drag", at, "to", _point(self.to_x, self.to_y)]
            case "scroll":
                amounts = _amount(self.dy, "down", "up"), _amount(self.dx, "right", "left")
                words = [keys, "scroll", *amounts, at and f"at {at}"]
            case "type":
                words = ["type", f"“{self.text}”"]
            case "hotkey":
                words = ["press", keys, f"{self.count} times" if self.count > 1 else ""]
            case "wait":
                words = ["wait", f"{self.seconds:g} s" if self.seconds else ""]
            case "move":
                words = ["move to", at]
            case "ask_user":
                words = ["ask the user", self.text and f"“{self.text}”"]
            case "other":
                words = ["other:" if self.text else "other", self.text]
            case _:
                words = [self.type.replace("_", " "), keys, at]
        return " ".join(word for word in words if word)


def _point(x: float | None, y: float | None) -> str:
    if x is None or y is None:
        return ""
    return f"({x:g}, {y:g})" if abs(x) <= 1 and abs(y) <= 1 else f"({x:.0f}, {y:.0f})"


def _amount(clicks: float, positive: str, negative: str) -> str:
    return f"{positive if clicks > 0 else negative} {abs(clicks):g}" if clicks else ""
