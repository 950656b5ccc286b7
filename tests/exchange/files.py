"""Writes small inputs, and reads back what was exported."""

import io
import json
import zlib
from pathlib import Path

from PIL import Image

REAL_DATA = Path(__file__).parents[3] / "shared" / "data"


def png(label):
    encoded = io.BytesIO()
    Image.new("RGB", (8, 6), tuple(zlib.crc32(label.encode()).to_bytes(4)[:3])).save(encoded, "PNG")
    return encoded.getvalue()


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path.parent


def write_run(root, keys="abc", *, at="agent-a/os/t1", score=None, images=True):
    """A result folder whose agent presses one key a step."""
    lines = [
        {"step_num": n, "action": f"pyautogui.press('{key}')", "screenshot_file": f"step_{n}.png"}
        for n, key in enumerate(keys, 1)
    ]
    folder = write_lines(root / at / "traj.jsonl", lines)
    for n in range(1, len(keys) + 1) if images else ():
        (folder / f"step_{n}.png").write_bytes(png(f"{images} {keys[:n]}"))
    if score is not None:
        (folder / "result.txt").write_text(str(score))
    return folder


def write_task(root, name="os/t1", *, actions=None, **fields):
    task = {"id": name.split("/")[1], "instruction": "Tidy the desktop.", "related_apps": ["os"], **fields}
    if actions:
        task["human-ground-truth"] = {"single-action": actions, "grouped-action": [actions]}
    write_lines(root / f"{name}.json", [task])
    return root / f"{name}.json"


def task_line(*subgoals, **fields):
    plan = [{"id": n, "text": text} for n, text in enumerate(subgoals or ("Open", "Save"), 1)]
    return {"task_id": "t1", "domain": "os", "instruction": "Tidy the desktop.", "subgoals": plan, **fields}


def run_line(keys="abc", **fields):
    steps = [{"index": n, "raw": f"pyautogui.press('{key}')"} for n, key in enumerate(keys, 1)]
    return {"run_id": "r1", "task_id": "t1", "agent": "agent-a", "steps": steps, **fields}


def label_line(index=1, subgoal=1, **fields):
    return {"run_id": "r1", "rater": "ann", "steps": [{"index": index, "targets": [{"subgoal": subgoal}]}], **fields}


def write_dataset(root, *, tasks=None, runs=None, labels=None):
    write_lines(root / "manifest.json", [{"format": "stepmark-osworld-pro", "version": 1}])
    write_lines(root / "tasks.jsonl", [task_line()] if tasks is None else tasks)
    write_lines(root / "runs.jsonl", [run_line()] if runs is None else runs)
    return write_lines(root / "labels.jsonl", [label_line()] if labels is None else labels)


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored(summary):
    """The counts that are not zero."""
    return {name: number for name, number in summary.counts.items() if number}


def said(summary):
    return "\n".join(f"{problem.severity}: {problem.message}" for problem in summary.problems)


def pressed(project):
    """Each run's keys, by trial."""
    return ["".join(step.raw[-3] for step in run.steps.all()) for run in project.runs.order_by("trial", "pk")]


def write_table(root, *lines, name="labels.csv", encoding="utf-8"):
    root.mkdir(parents=True, exist_ok=True)
    (root / name).write_bytes("\r\n".join([*lines, ""]).encode(encoding))
    return root / name
