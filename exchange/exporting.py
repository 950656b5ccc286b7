"""Exports a project. The text is written from one snapshot of the database; the images, which never change, follow."""

import hashlib
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from django.core.files.storage import default_storage

from demonstrations.choosing import chosen
from demonstrations.published import as_published
from exchange import packing, stored, transactions
from exchange.formats import osworld_human, osworld_pro
from exchange.formats.records import LabellingRecord, Place, RunRecord
from exchange.scratch import scratch_folder
from exchange.summary import Summary
from projects.jobs import Progress
from projects.models import Project
from projects.refusals import Refused
from trajectories.models import Run


@dataclass(frozen=True, slots=True)
class _Image:
    storage_name: str
    run: Run  # One that shows it.
    step: int


@dataclass
class _Export:
    project: Project
    progress: Progress
    summary: Summary = field(default_factory=Summary)
    images: dict[str, _Image] = field(default_factory=dict)  # By path in the export.


def export_project(*, project: Project, format: str, out: Path, progress: Progress | None = None) -> Summary:
    """Writes a folder, or an archive if `out` ends in .zip. If it raises, there is nothing at `out`."""
    packing.check_free(out)
    export = _Export(project, progress or (lambda done, total, activity: None))
    with packing.package(out) as add, scratch_folder() as scratch:
        text = scratch / "text"
        with transactions.snapshot():
            WRITERS[format](export, text)
        for path in sorted(path for path in text.rglob("*") if path.is_file()):
            with path.open("rb") as file:
                add(path.relative_to(text).as_posix(), file)
        for done, (name, image) in enumerate(export.images.items(), 1):
            add(name, io.BytesIO(_checked_bytes(image)))
            export.progress(done, len(export.images), "Copying screenshots")
    export.summary.screenshots = len(export.images)
    return export.summary


def _write_human(export: _Export, folder: Path) -> None:
    choice = chosen(export.project)
    for task in choice.undecided:
        message = f"The task “{task}” was left out: it has several demonstrations, and none is final."
        export.summary.warn(Place(Path(f"{task}.json")), message)
    export.summary.tasks = export.summary.demonstrations = len(choice.demonstrations)
    tasks = (
        (stored.task_record(each.task, original=stored.edited_original(each.task)), as_published(each))
        for each in choice.demonstrations.values()
    )
    osworld_human.write(folder, tasks)


def _write_pro(export: _Export, folder: Path) -> None:
    runs, summary = stored.runs_in_order(export.project), export.summary
    summary.tasks, summary.runs = export.project.tasks.count(), len(runs)

    def run_records() -> Iterator[RunRecord]:
        for done, run in enumerate(runs, 1):
            steps = stored.steps_of(run)
            for step in steps:
                for screenshot in filter(None, (step.before, step.after)):
                    image = _Image(screenshot.storage_name, run, step.index)
                    export.images.setdefault(stored.image_path(screenshot), image)
            summary.steps += len(steps)
            yield stored.run_record(run, steps)
            export.progress(done, len(runs), "Writing runs")

    def labelling_records() -> Iterator[LabellingRecord]:
        for done, run in enumerate(runs, 1):
            for record in stored.labelling_records(export.project, run):
                summary.labellings += 1
                yield record
            export.progress(done, len(runs), "Writing labellings")

    osworld_pro.write(folder, stored.task_records(export.project), run_records(), labelling_records())


def _checked_bytes(image: _Image) -> bytes:
    try:
        with default_storage.open(image.storage_name) as file:
            content: bytes = file.read()
    except FileNotFoundError:
        raise _lost(image, "is gone from the store") from None
    if hashlib.sha256(content).hexdigest() != Path(image.storage_name).stem:
        raise _lost(image, "is damaged, and should be removed from the store")
    return content


def _lost(image: _Image, state: str) -> Refused:
    run = image.run
    return Refused(
        f"Nothing was exported: a screenshot of step {image.step} of {run.agent}’s run on {run.task} {state} "
        f"({image.storage_name}). Importing that run again puts it back."
    )


WRITERS: dict[str, Callable[[_Export, Path], None]] = {"osworld-pro": _write_pro, "osworld-human": _write_human}
