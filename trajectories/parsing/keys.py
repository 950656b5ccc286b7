"""One name for each key, so that actions from different agents can be compared."""

_SYNONYMS = {
    "enter": ("return", "\n", "\r", "kp_enter"),
    "esc": ("escape",),
    "tab": ("\t",),
    "space": (" ",),
    "delete": ("del",),
    "ctrl": ("control", "ctrlleft", "control_l"),
    "shift": ("shiftleft", "shift_l"),
    "alt": ("altleft", "alt_l", "option"),
    "win": ("winleft", "super", "super_l", "meta"),
    "command": ("cmd",),
    "pageup": ("pgup", "page_up"),
    "pagedown": ("pgdn", "page_down"),
    **{arrow: (f"arrow{arrow}",) for arrow in ("up", "down", "left", "right")},
}
_NAMES = {synonym: name for name, synonyms in _SYNONYMS.items() for synonym in synonyms}

COPY = {(modifier, key) for modifier in ("ctrl", "command") for key in "cx"} | {("ctrl", "shift", "c")}
PASTE = {("ctrl", "v"), ("command", "v"), ("ctrl", "shift", "v")}


def key_name(key: str) -> str:
    return _NAMES.get(key.lower(), key.lower())
