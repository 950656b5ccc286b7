"""Opens the store for a command, creating and migrating it when needed."""

import os

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from projects.refusals import Refused


def open_store() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stepmark.settings")
    django.setup()
    # Two commands may meet a new store at the same moment.
    with FileLock(settings.STEPMARK_HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        loader = executor.loader
        ours = {app for app, _ in loader.disk_migrations}
        if any(key[0] in ours and key not in loader.disk_migrations for key in loader.applied_migrations):
            raise Refused(f"The store in {settings.STEPMARK_HOME} was written by a newer Stepmark. Upgrade to open it.")
        if executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False)
