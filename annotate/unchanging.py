"""Submitted work never changes. On SQLite, a migration that rebuilds one of these tables must add its trigger again."""

from typing import Any

from django.db.migrations import RunPython

MESSAGE = "submitted work never changes"


def forbid_updates(*tables: str) -> RunPython:
    """A migration operation that makes the database refuse any UPDATE of these tables."""

    def forwards(apps: Any, editor: Any) -> None:
        for table in tables:
            if editor.connection.vendor == "postgresql":
                editor.execute(
                    "CREATE OR REPLACE FUNCTION refuse_update() RETURNS trigger LANGUAGE plpgsql AS "
                    f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{MESSAGE}'; END $$"
                )
                action = "EXECUTE FUNCTION refuse_update()"
            else:
                action = f"BEGIN SELECT RAISE(ABORT, '{MESSAGE}'); END"
            editor.execute(f"CREATE TRIGGER {table}_unchanging BEFORE UPDATE ON {table} FOR EACH ROW {action}")

    def backwards(apps: Any, editor: Any) -> None:
        for table in tables:
            on = f" ON {table}" if editor.connection.vendor == "postgresql" else ""
            editor.execute(f"DROP TRIGGER IF EXISTS {table}_unchanging{on}")

    return RunPython(forwards, backwards)
