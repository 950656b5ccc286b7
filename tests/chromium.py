"""Starts the machine's own Chromium, for tests and benchmarks."""

import os
import shutil

NAMES = ["chromium", "chromium-browser", "google-chrome"]


def executable():
    return os.environ.get("STEPMARK_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=executable(), args=["--disable-quic"])
