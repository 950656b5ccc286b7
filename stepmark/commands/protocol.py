"""Add a protocol from a TOML file, or list the project's."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from projects.refusals import Refused

if TYPE_CHECKING:
    from annotate.protocol_listing import Listed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["add", "list"])
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="for add; a known name makes a new version")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(usage_error=parser.error)


def run(options: argparse.Namespace) -> int:
    if (options.action == "add") != bool(options.file):
        options.usage_error("add takes a FILE, and list takes none")
    return _add(options) if options.file else _list(options)


def _add(options: argparse.Namespace) -> int:
    from django.db import transaction

    from annotate import protocol_files, protocol_listing, protocols
    from projects import accounts

    try:
        name, definition = protocol_files.read(_text(options.file))
    except protocol_files.Faulty as faulty:
        raise Refused("\n".join(f"{options.file}: {fault}" for fault in faulty.faults)) from None
    with transaction.atomic():
        project = accounts.ensure_project(options.project)
        before = {one.latest.pk for one in protocol_listing.listed(project)}
        protocol = protocols.save_protocol(project=project, name=name, definition=definition)
    saved = next(one for one in protocol_listing.listed(project) if one.latest == protocol)
    changed = protocol.pk not in before
    if options.json:
        print(json.dumps({**_as_json(saved), "changed": changed}))
        return 0
    print(f"Saved {protocol} in the project {project}." if changed else f"Nothing has changed since {protocol}.")
    if not saved.is_open:
        print("Its queue is closed. A lead opens it under Study, Queues.")
    return 0


def _list(options: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.table import Table

    from annotate import protocol_listing
    from projects import accounts

    rows = [_as_json(one) for one in protocol_listing.listed(accounts.find_project(options.project))]
    if options.json:
        print(json.dumps({"protocols": rows}))
        return 0
    table = Table("protocol", "version", "questions", "labellings", "queue", box=None, pad_edge=False)
    for row in rows:
        questions = str(len(row["questions"]))
        table.add_row(row["name"], str(row["version"]), questions, f"{row['labellings']:,}", row["queue"])
    Console(markup=False, emoji=False).print(table)
    return 0


def _text(path: Path) -> str:
    from annotate.protocol_files import FILE_BYTES
    from exchange.formats import parts
    from exchange.formats.text_files import TextFile

    try:
        file = TextFile(path.resolve(), max_bytes=FILE_BYTES)
    except parts.Refused as refusal:
        raise Refused(f"{path}: {refusal.problem.message}") from None
    for warning in file.warnings:
        print(f"warning: {path}: {warning.message}", file=sys.stderr)
    return file.text()


def _as_json(listed: "Listed") -> dict[str, Any]:
    return {
        "name": listed.latest.name,
        "version": listed.latest.version,
        "questions": listed.latest.questions,
        "labellings": listed.labellings,
        "queue": "open" if listed.is_open else "closed",
    }
