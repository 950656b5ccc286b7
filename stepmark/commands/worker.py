"""Run one more worker for background jobs. `serve` has its own."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--until-input-ends", action="store_true", help=argparse.SUPPRESS)


def run(options: argparse.Namespace) -> int:
    from stepmark.worker import work

    work(until_input_ends=options.until_input_ends)
    return 0
