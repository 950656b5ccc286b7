"""Export a project as a dataset, into a folder or a zip."""

import argparse
from pathlib import Path

from projects.refusals import Refused


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("format", choices=["osworld-human", "osworld-pro"], metavar="FORMAT", help="%(choices)s")
    parser.add_argument("out", type=Path, metavar="OUT", help="a new or empty folder, or a name that ends in .zip")
    parser.add_argument("--json", action="store_true", help="print the counts and every problem as JSON")


def run(options: argparse.Namespace) -> int:
    from exchange.exporting import export_project
    from exchange.formats.records import Place
    from exchange.summary import Summary, in_words
    from projects import accounts
    from stepmark.commands import terminal

    try:
        project = accounts.find_project(options.project)
        with terminal.progress_bar() as progress:
            summary = export_project(project=project, format=options.format, out=options.out, progress=progress)
    except (Refused, OSError) as error:
        if not options.json:
            raise
        summary = Summary()
        summary.refuse(Place(options.out), str(error))
    headline = f"Wrote {in_words(summary.counts)} to {options.out}."
    return terminal.show(summary, headline, as_json=options.json)
