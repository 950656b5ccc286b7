"""Imports the usual study with the real command, against the cost of just storing its screenshots."""

import argparse
import hashlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.figures import Figure, show
from benchmarks.runs import sample_screens, write_runs

STEPS = 55
THREADS = 4  # As many as the import copies with.


def copy_durably(source: Path, store: Path) -> None:
    """What the storage does for one screenshot, with nothing around it."""
    content = source.read_bytes()
    name = hashlib.sha256(content).hexdigest()
    folder = store / name[:2]
    folder.mkdir(exist_ok=True)
    with (folder / f"{name}.part").open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    (folder / f"{name}.part").replace(folder / name)
    descriptor = os.open(folder, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def time_floor(files: list[Path], store: Path, *, threads: int) -> float:
    store.mkdir()
    started = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(partial(copy_durably, store=store), files))
    seconds = time.perf_counter() - started
    remove(store)
    return seconds


def time_import(results: Path, home: Path, *, screenshots: int) -> tuple[float, float]:
    """Seconds and peak megabytes, from starting the command on an empty store to its exit."""
    environment = os.environ | {"STEPMARK_HOME": str(home), "DATABASE_URL": ""}
    started = time.perf_counter()
    command = [sys.executable, "-m", "stepmark", "import", str(results), "--json"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        summary = json.load(process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status or summary["problems"] or not summary["steps"] == summary["screenshots"] == screenshots:
        sys.exit(f"The import went wrong: {summary}")
    remove(home)
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def remove(folder: Path) -> None:
    shutil.rmtree(folder)
    os.sync()  # So that the next measurement does not pay for it.


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=305)
    parser.add_argument("--rounds", type=int, default=1, help="take medians of this many")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="stepmark-bench-") as name:
        root = Path(name)
        write_runs(root / "results", runs=options.runs, steps=STEPS, screens=sample_screens(12))
        files = sorted((root / "results").rglob("*.png"))
        gigabytes = sum(file.stat().st_size for file in files) / 1e9
        os.sync()
        rounds = [
            (
                time_floor(files, root / "floor", threads=1),
                time_floor(files, root / "floor", threads=THREADS),
                *time_import(root / "results", root / "home", screenshots=len(files)),
            )
            for _ in range(options.rounds)
        ]

    plain, threaded, seconds, megabytes = zip(*rounds, strict=True)
    plain, threaded, seconds = map(statistics.median, (plain, threaded, seconds))
    print(f"{options.runs} runs, {len(files):,} screenshots, {gigabytes:.1f} GB")
    return show(
        [
            Figure("copy, hash and fsync, one file at a time", plain, "s"),
            Figure(f"copy, hash and fsync, in {THREADS} threads", threaded, "s"),
            Figure("stepmark import", seconds, "s"),
            Figure("import over the faster copy", seconds / min(plain, threaded), "x", at_most=2),
            Figure("import's peak memory", max(megabytes), "MB", at_most=300),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
