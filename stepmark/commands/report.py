"""Print a report, or write it as JSON, CSV or one HTML file."""

import argparse
import csv
import sys
from pathlib import Path

from reports.kinds import KINDS, build_report
from reports.report import Choices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=KINDS, metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--protocol", default="", metavar="NAME", help="needed only where several have labellings")
    parser.add_argument("--rater", default="", metavar="NAME", help="subgoals: score from this rater's alone")
    parser.add_argument(
        "--raters", type=_names, default=(), metavar="A,B", help="agreement: compare these in place of the people"
    )
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write one self-contained page")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write a table")
    parser.set_defaults(wrong_usage=parser.error)


def _names(text: str) -> tuple[str, ...]:
    """A name with a comma in it goes in double quotes."""
    names = csv.reader(text.splitlines(), skipinitialspace=True)
    return tuple(name.strip() for line in names for name in line if name.strip())


def run(options: argparse.Namespace) -> int:
    from projects.accounts import find_project
    from reports import files
    from reports.terminal import print_report

    if options.rater and options.kind == "agreement":
        options.wrong_usage("agreement compares several raters: use --raters A,B")
    if options.raters and options.kind == "subgoals":
        options.wrong_usage("subgoals scores from one rater: use --rater NAME")
    choices = Choices(protocol=options.protocol, rater=options.rater, raters=options.raters)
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
