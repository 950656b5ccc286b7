"""Exports a project. The text is written from one snapshot of the database; the images, which never change, follow."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from django.core.files.storage import default_storage

from annotate import review
from annotate.models import Submission
from demonstrations.choosing import chosen
from demonstrations.published import as_published
from exchange import packing, stored, table_export, transactions
from exchange.formats import osworld_human, osworld_pro
from exchange.formats.file_names import to_file_name
from exchange.formats.records import LabellingRecord, Place, RunRecord
from exchange.scratch import scratch_folder
from exchange.summary import Summary, in_words
from projects.jobs import Progress
from projects.models import Project
from projects.refusals import Refused
from trajectories.models import Run

NOTE_FILE = "NOTES.txt"  # The published scorer reads only the folders of OSWorld's domains.
_RUNS_AT_ONCE = 100


@dataclass(frozen=True, slots=True)
class _Image:
    storage_name: str
    run: Run  # One that shows it.
    step: int


@dataclass
class _Export:
    project: Project
    progress: Progress
    protocol: str | None
    is_one_file: bool
    summary: Summary = field(default_factory=Summary)
    images: dict[str, _Image] = field(default_factory=dict)  # By path in the export.


def export_project(
    *, project: Project, format: str, out: Path, protocol: str | None = None, progress: Progress | None = None
) -> Summary:
    """Writes a folder, a .zip, or labels as one .csv. If it raises, there is nothing at `out`."""
    if protocol and format != "labels":
        raise Refused(f"An export as {format} cannot be narrowed to one protocol. Only labels can.")
    packing.check_free(out)
    packing.check_name(out, takes_csv=format == "labels")
    export = _Export(project, progress or (lambda done, total, activity: None), protocol, packing.is_csv(out))
    with packing.package(out) as add, scratch_folder() as scratch:
        text = scratch / "text"
        with transactions.snapshot():
            project.refresh_from_db()
            WRITERS[format](export, text)
            if excluded := project.tasks.filter(excluded=True).count():
                export.summary.excluded = excluded
                export.summary.note(f"Left out: {in_words({'excluded tasks': excluded})}.")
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
        if not task.excluded:
            message = f"The task “{task}” was left out: it has several demonstrations, and none is final."
            export.summary.warn(Place(Path(f"{task}.json")), message)
    written = [each for each in choice.demonstrations.values() if not each.task.excluded]
    export.summary.tasks = export.summary.demonstrations = len(written)
    tasks = (
        (stored.task_record(each.task, original=stored.edited_original(each.task)), as_published(each))
        for each in written
    )
    osworld_human.write(folder, tasks)
    own = _disclose(export, [each.submission for each in written])
    if export.summary.notes:
        named = [f"Self-reviewed: {each.task}" for each in written if each.submission in own]
        (folder / NOTE_FILE).write_text("\n".join([*export.summary.notes, *named, ""]), encoding="utf-8", newline="\n")


def _write_labels(export: _Export, folder: Path) -> None:
    names = table_export.labelled_protocols(export.project)
    if not names:
        raise Refused("The project has no labellings to export. Label some runs, or import a label table.")
    if export.protocol not in (None, *names):
        raise Refused(f"No labelling is under the protocol “{export.protocol}”. Choose from {', '.join(names)}.")
    if export.is_one_file and names[1:] and not export.protocol:
        raise Refused(f"Several protocols have labellings. Choose one with --protocol: {', '.join(names)}.")
    folder.mkdir()
    written, taken = [], set[str]()
    for name in [export.protocol] if export.protocol else names:
        export.progress(0, 0, "Writing labellings")
        stem = to_file_name(name)
        # Names that differ only in case are one file on macOS and Windows.
        path = folder / (f"{stem}~{len(taken)}.csv" if stem.casefold() in taken else f"{stem}.csv")
        taken.add(path.stem.casefold())
        written += table_export.write_table(export.project, name, path)
    export.summary.labellings = len(written)
    _disclose(export, [labelling.submission for labelling in written])


def _disclose(export: _Export, submissions: Sequence[Submission]) -> set[Submission]:
    """Says where the work had no second person behind it. Returns the finals that were self-reviewed."""
    summary, self_reviewed = export.summary, review.self_reviewed(export.project)
    summary.submission_ids = [submission.pk for submission in submissions]
    flags = {submission: stored.flags_of(submission, self_reviewed) for submission in submissions}
    own = {submission for submission in submissions if flags[submission]["self_reviewed"]}
    if export.project.solo:
        summary.note("The project is solo: people may review their own work.")
    if own:
        summary.note(f"Reviewed by one of their own raters: {in_words({'finals': len(own)})}.")
    if stand_ins := {str(submission.rater) for submission in submissions if flags[submission]["stand_in"]}:
        summary.note(f"Standing in for people: {', '.join(sorted(stand_ins))}.")
    return own


def _write_pro(export: _Export, folder: Path) -> None:
    project, summary = export.project, export.summary
    runs, self_reviewed = stored.runs_in_order(project), review.self_reviewed(project)
    summary.tasks, summary.runs = project.tasks.filter(excluded=False).count(), len(runs)
    submissions = []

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
        for start in range(0, len(runs), _RUNS_AT_ONCE):
            batch, by_run = runs[start : start + _RUNS_AT_ONCE], defaultdict(list)
            for labelling in stored.exported_labellings(project).filter(run__in=batch):
                by_run[labelling.run_id].append(labelling)
                submissions.append(labelling.submission)
            yield from (stored.labelling_record(one, run, self_reviewed) for run in batch for one in by_run[run.pk])
            export.progress(start + len(batch), len(runs), "Writing labellings")

    tasks, protocols = stored.task_records(project), stored.protocol_records(project)
    osworld_pro.write(folder, tasks, run_records(), labelling_records(), protocols, solo=project.solo)
    summary.labellings = len(submissions)
    _disclose(export, submissions)
    if unapproved := stored.count_unapproved_plans(project):
        summary.note(f"Left out until approved: {in_words({'plan versions': unapproved})}.")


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


WRITERS: dict[str, Callable[[_Export, Path], None]] = {
    "osworld-pro": _write_pro,
    "osworld-human": _write_human,
    "labels": _write_labels,
}
