"""Print a report, or write it as JSON, CSV or one HTML file."""

import argparse
import sys
from pathlib import Path

from reports.kinds import KINDS, build_report
from reports.report import Choices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=KINDS, metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--protocol", default="", metavar="NAME", help="needed only where several have labellings")
    parser.add_argument("--rater", default="", metavar="NAME", help="score from this rater's labellings alone")
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write one self-contained page")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write a table")


def run(options: argparse.Namespace) -> int:
    from projects.accounts import find_project
    from reports import files
    from reports.terminal import print_report

    choices = Choices(protocol=options.protocol, rater=options.rater)
    report = build_report(options.kind, find_project(options.project), choices)
    for path, write in [(options.html, files.as_html), (options.csv, files.as_csv)]:
        if path:
            path.write_bytes(write(report).encode())
            print(f"Wrote {path}", file=sys.stderr)
    if options.json:
        sys.stdout.write(files.as_json(report))
    else:
        print_report(report)
    return 0
