"""Runs a management command with what its `needs` attribute asks for: nothing, the database, or workers."""

import difflib
import os
import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from django.core.management import BaseCommand, ManagementUtility, get_commands, load_command_class
from django.core.management.base import CommandError, handle_default_options

from host.supervisor import Supervisor
from ops.launch.model import add_model_option, provide_model
from ops.launch.platform import Platform

WITH_COMMANDS = ("administration", "ops", "agents", "knowledge", "accounts", "tenants")
# These commands run their jobs in-process, so they use their own model even while `serve` uses another.
WITH_OWN_MODEL = ("evaluate", "extract", "match")
# Of Django's own commands: those that work on the schema, and those that need no server.
AS_OWNER = ("migrate", "makemigrations", "showmigrations", "sqlmigrate", "squashmigrations", "dbshell")
WITHOUT_SERVERS = ("check", "collectstatic", "diffsettings", "findstatic", "spectacular")


def summaries() -> dict[str, str]:
    Platform()
    return {name.replace("_", "-"): _load(name).help.partition("\n")[0] for name in our_commands()}


def run(typed: str, arguments: list[str], *, other_names: Iterable[str] = ()) -> int:
    platform = Platform()
    name = typed.replace("-", "_")
    if name not in our_commands():
        known = [*other_names, *(ours.replace("_", "-") for ours in our_commands())]
        guesses = [f"manage {name}"] if name in get_commands() else difflib.get_close_matches(typed, known, 1)
        hint = f"Did you mean `auslese {guesses[0]}`?" if guesses else "`auslese --help` lists them."
        print(f"There is no command “{typed}”. {hint}", file=sys.stderr)
        return 2
    return _execute(platform, name, arguments, shown_as=typed)


def manage(arguments: list[str]) -> int:
    name = arguments[0] if arguments else "help"
    if name in AS_OWNER:
        os.environ["AUSLESE_DATABASE_ROLE"] = "owner"
    platform = Platform()
    if name in get_commands():
        return _execute(platform, name, arguments[1:], shown_as=f"manage {name}")
    try:
        ManagementUtility(["auslese manage", *arguments]).execute()  # Help, the version, or "unknown".
    except SystemExit as ending:
        return 2 if ending.code else 0
    return 0


def our_commands() -> list[str]:
    return sorted(name for name, app in get_commands().items() if app.partition(".")[0] in WITH_COMMANDS)


def _load(name: str) -> BaseCommand:
    return load_command_class(get_commands()[name], name)


def _execute(platform: Platform, name: str, arguments: list[str], *, shown_as: str) -> int:
    command = _load(name)
    command._called_from_command_line = True  # type: ignore[attr-defined]  # Wrong usage then exits with 2.
    parser = command.create_parser("auslese", shown_as)
    if not shown_as.startswith("manage "):
        _hide_djangos_options(parser)
    if name in WITH_OWN_MODEL:
        add_model_option(parser)
    parsed = parser.parse_args(arguments)
    handle_default_options(parsed)
    options = vars(parsed)
    try:
        # Validate the arguments before starting or downloading anything.
        getattr(command, "check_options", lambda _: None)(options)
        with _provided(platform, command, name, options.pop("local_model", None)):
            command.execute(*options.pop("args", ()), **options)
    except CommandError as error:
        if options["traceback"]:
            raise
        print(error, file=sys.stderr)
        return error.returncode
    return 0


@contextmanager
def _provided(platform: Platform, command: BaseCommand, name: str, local_model: str | None) -> Iterator[None]:
    needs = getattr(command, "needs", "nothing" if name in WITHOUT_SERVERS else "database")
    with ExitStack() as stack:
        if needs != "nothing":
            stack.enter_context(platform.running(migrate=name not in AS_OWNER))
        if name in WITH_OWN_MODEL:
            provide_model(stack.enter_context(Supervisor(platform.home)), local_model)
        if needs == "workers":
            from jobs.worker_pool import worker_pool
            from ops.launch.servers import THREADS
            from ops.monitoring.counters import storing

            stack.enter_context(storing())
            stack.enter_context(worker_pool(THREADS, private=name in WITH_OWN_MODEL))
        yield


def _hide_djangos_options(parser: ArgumentParser) -> None:
    theirs = ("version", "verbosity", "settings", "pythonpath", "traceback", "no_color", "force_color")
    for action in parser._actions:
        if action.dest in (*theirs, "skip_checks"):
            action.help = SUPPRESS
