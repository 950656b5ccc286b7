"""Add a member to a project, or change their role or password."""

import argparse
import getpass
import sys

from projects.refusals import Refused


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["add"])
    parser.add_argument("name", metavar="NAME", help="the name that they sign in with")
    parser.add_argument("--role", required=True, choices=["annotator", "reviewer", "lead"])
    parser.add_argument(
        "--password-stdin",
        action="store_true",
        help="read the password from standard input; otherwise a terminal asks for a new account's",
    )


def run(options: argparse.Namespace) -> int:
    from django.db import transaction
    from django.urls import reverse

    from projects import accounts
    from projects.models import Role, User

    password = None
    if options.password_stdin:
        password = sys.stdin.readline().rstrip("\r\n")
    elif sys.stdin.isatty() and not User.objects.filter(username__iexact=options.name).exists():
        password = getpass.getpass(f"Password for {options.name}: ")
        if password != getpass.getpass("Once more: "):
            raise Refused("The two passwords differ.")
    with transaction.atomic():
        project = accounts.ensure_project(options.project)
        member = accounts.add_member(project=project, name=options.name, role=Role(options.role), password=password)
    print(f"{member.user} has the {member.role} role in the project {project}.")
    if not member.user.has_usable_password():
        path = reverse("sign-in-link", args=[accounts.sign_in_token(member.user)])
        print(f"They have no password. For 12 hours, this path on the server signs them in: {path}")
    return 0
