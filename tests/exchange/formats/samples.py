"""Small input files, and what reading them gives."""

import json
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from exchange.formats.reading import find_parts
from exchange.formats.records import DemonstrationRecord, LabellingRecord, Problem, RunRecord, TaskRecord

TASK_ID = "0a1b2c3d-1111-2222-3333-444455556666"


@dataclass
class Found:
    tasks: list[TaskRecord]
    demonstrations: list[DemonstrationRecord]
    runs: list[RunRecord]
    labellings: list[LabellingRecord]
    problems: list[Problem]

    @property
    def run(self) -> RunRecord:
        (run,) = self.runs
        return run

    def has_only(self, severity: str, words: str, line: int | None = None) -> bool:
        (problem,) = self.problems
        assert words in problem.message
        return problem.severity == severity and line in (None, problem.place.line)


def read(root: Path, **options: str) -> Found:
    records = [record for part in find_parts(root, **options) for record in part.read()]
    kinds = (TaskRecord, DemonstrationRecord, RunRecord, LabellingRecord, Problem)
    by_kind: list[Any] = [[record for record in records if isinstance(record, kind)] for kind in kinds]
    return Found(*by_kind)


def write_lines(path: Path, *lines: object) -> Path:
    """A string is written as it is, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = "".join(f"{line if isinstance(line, str) else json.dumps(line, ensure_ascii=False)}\n" for line in lines)
    path.write_text(text, encoding="utf-8")
    return path


def write_image(path: Path, width: int = 8, format: str = "PNG", **options: Any) -> None:
    """Tests tell images apart by their width."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (width, 6)).save(path, format, **options)


def write_image_bomb(path: Path) -> None:
    write_image(path)
    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def log_line(number: int, **fields: object) -> dict[str, object]:
    action = f"pyautogui.click({number}, 50)"
    return {"step_num": number, "action": action, "screenshot_file": f"step_{number}.png", **fields}


def write_run(folder: Path, *lines: object) -> Path:
    """Two steps unless lines are given. `step_N.png` is N pixels wide."""
    write_lines(folder / "traj.jsonl", *(lines or (log_line(1), log_line(2))))
    for number in (1, 2, 3):
        write_image(folder / f"step_{number}.png", number)
    return folder


def screens(run: RunRecord) -> list[tuple[int | None, ...]]:
    """The widths of the screens before and after each step."""
    return [tuple(screen.width if screen else None for screen in (step.before, step.after)) for step in run.steps]
