"""Protocols. The built-in ones are TOML files beside this module, copied into a project when first used."""

import tomllib
from pathlib import Path

from annotate.models import Protocol
from projects.models import Project
from projects.refusals import Refused

SUBGOALS = "subgoals"
BUILT_IN = {path.stem: path for path in (Path(__file__).parent / "built_in").glob("*.toml")}


def find_protocol(project: Project, name: str, version: int | None = None) -> Protocol:
    """The version asked for, or else the latest."""
    versions = project.protocols.filter(name=name).order_by("version")
    if name in BUILT_IN and not versions.exists():
        definition = tomllib.loads(BUILT_IN[name].read_text(encoding="utf-8"))
        Protocol.objects.get_or_create(project=project, name=name, version=1, defaults=definition)
    protocol = (versions if version is None else versions.filter(version=version)).last()
    if protocol is None:
        which = name if version is None else f"{name} version {version}"
        raise Refused(f"The project has no protocol {which}.")
    return protocol
