#!/usr/bin/env python
"""Django's own commands, and every `stepmark` command too."""

import os
import sys

from stepmark import cli

if __name__ == "__main__":
    if sys.argv[1:2] and sys.argv[1] in cli.COMMANDS:
        sys.exit(cli.main())

    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stepmark.settings")
    execute_from_command_line()
