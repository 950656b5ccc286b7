"""Reads agent, domain, task and trial from the path of a run's folder.

In full the path is `<action space>/<observation type>/<model>/<domain>/<task id>/<trial>/`, and any level but the
model and the task may be absent. Only the absolute path is used, so it does not matter where the import was pointed.
"""

import os
import re
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)

_DOMAINS = {
    *("chrome", "gimp", "libreoffice_calc", "libreoffice_impress", "libreoffice_writer"),
    *("multi_apps", "os", "thunderbird", "vlc", "vs_code"),
    *("excel", "word", "ppt", "multi_app"),  # OSWorld's Windows tasks.
}
_OBSERVATION_TYPES = {"screenshot", "a11y_tree", "screenshot_a11y_tree", "som"}
_ACTION_SPACES = {"pyautogui", "computer_13", "claude_computer_use", "autoglm_computer_use"}
_AGENT_NAME = re.compile(
    r"agent|model|claude|sonnet|opus|gpt|gemini|qwen|llama|tars|kimi|glm|(?<![a-z])(o\d|\d+b|v\d+|cua)(?![a-z])",
    re.IGNORECASE,
)
_HOLDER = re.compile(r"(.*[-_])?(results?|runs|logs|traces|trajectories|outputs?|data|downloads)", re.IGNORECASE)
_TRIAL = re.compile(r"(?P<word>(?:trial|attempt|run)[-_]?)?(?P<number>\d{1,3})", re.ASCII)
_MOST_BARE_TRIALS = 20


@dataclass(frozen=True)
class RunNames:
    agent: str
    domain: str
    task_key: str
    trial: int | None


def run_names(folder: Path, task_domains: Set[str] = frozenset()) -> RunNames:
    """`task_domains` are those of task files that came with the runs."""
    domains = _DOMAINS | task_domains
    trial = _trial(folder, domains)
    task = folder.parent if trial else folder
    if _is_domain(task.parent, task.name, domains):
        return RunNames(_agent(task.parent.parent), task.parent.name, task.name, trial)
    return RunNames(_agent(task.parent), "", task.name, trial)


def _trial(folder: Path, domains: Set[str]) -> int | None:
    """A number may also be a task's id, so it is a trial only under something that looks like a task."""
    match, above = _TRIAL.fullmatch(folder.name), folder.parent
    if not match or above.name in domains:
        return None
    siblings = _subfolders(above)
    counted_from_zero = siblings == {str(number) for number in range(min(len(siblings), _MOST_BARE_TRIALS))}
    if not (match["word"] or UUID.fullmatch(above.name) or above.parent.name in domains or counted_from_zero):
        return None
    # Bare numbers count from 0, and `trial_1` is the first unless there is a `trial_0`.
    from_zero = not match["word"] or any(re.fullmatch(rf"{match['word']}0+", name) for name in siblings)
    return int(match["number"]) + from_zero


def _is_domain(folder: Path, task_key: str, domains: Set[str]) -> bool:
    """Whether the folder above a task is its domain rather than its agent. The surest signs come first."""
    above = folder.parent
    if folder.name in domains:
        return True
    if above.name in _OBSERVATION_TYPES or not above.name:
        return False
    if above.parent.name in _OBSERVATION_TYPES and not _AGENT_NAME.search(folder.name):
        return True
    if _AGENT_NAME.search(folder.name) or _HOLDER.fullmatch(above.name):
        return False
    # OSWorld's own tasks have UUIDs and well-known domains; tasks named otherwise bring domains of their own.
    return bool(_AGENT_NAME.search(above.name) or _subfolders(above) & domains or not UUID.fullmatch(task_key))


def _agent(folder: Path) -> str:
    names = folder.parts[1:]
    for length in (1, 2, 3):  # A model's name may have slashes in it.
        match names[-length - 2 : -length]:
            case (space, observation) if space in _ACTION_SPACES and observation in _OBSERVATION_TYPES:
                return f"{'/'.join(names[-length:])} ({observation}, {space})"
    if folder.parent.name in _OBSERVATION_TYPES | _ACTION_SPACES:
        return f"{folder.name} ({folder.parent.name})"
    return folder.name


def _subfolders(folder: Path) -> set[str]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name for entry in entries if entry.is_dir() and not entry.name.startswith((".", "__"))}
    except OSError:
        return set()
