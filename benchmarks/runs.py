"""Writes OSWorld result folders of 1920x1080 screenshots, made from the sample study's."""

import io
import json
import struct
import zlib
from pathlib import Path

from PIL import Image

from stepmark.home import shipped


def sample_screens(count: int) -> list[bytes]:
    """PNGs of real applications over a grainy wallpaper, which brings them to the size of OSWorld's."""
    paths = sorted((shipped("fixtures") / "sample/study/images").iterdir())
    grain = Image.effect_noise((480, 1080), 4).convert("RGB")
    screens = []
    for number in range(count):
        with Image.open(paths[number % len(paths)]) as source:
            screen = source.convert("RGB").resize((1920, 1080))
        screen.paste(grain, (1440, 0))
        encoded = io.BytesIO()
        screen.save(encoded, "PNG", compress_level=3)
        screens.append(encoded.getvalue())
    return screens


def distinct(png: bytes, label: str) -> bytes:
    """The same picture with other bytes, through a text chunk before the last."""
    chunk = b"tEXtComment\0" + label.encode()
    return png[:-12] + struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[-12:]


def write_runs(root: Path, *, runs: int, steps: int, screens: list[bytes], agent: str = "bench-agent") -> None:
    """Each run has `steps` screenshots, and no two files are alike."""
    for run in range(runs):
        folder = root / agent / "os" / f"task-{run:04}"
        folder.mkdir(parents=True)
        lines = []
        for step in range(1, steps + 1):
            name = f"step_{step}.png"
            (folder / name).write_bytes(distinct(screens[step % len(screens)], f"{agent} {run} {step}"))
            action = f"pyautogui.click({(97 * step) % 1920}, {(53 * step) % 1080})"
            reasoning = f"Step {step}: the window is open, so I click the next control that the task needs. " * 5
            lines.append({"step_num": step, "action": action, "response": reasoning, "screenshot_file": name})
        (folder / "traj.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        (folder / "result.txt").write_text(f"{run % 2}\n")
