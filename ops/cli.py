"""The `auslese` command: finds the subcommand, and turns failures and signals into exit statuses."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from host.errors import HostError

# Imported only when called. Every other name is a management command of one of our apps.
OWN_COMMANDS = {
    "demo": ("ops.demo.command:demo", "Serve, with sample documents and one answered request."),
    "serve": ("ops.launch.servers:serve", "Run everything: database, Redis, workers and web server."),
    "web": ("ops.launch.servers:web", "Run only a web server."),
    "worker": ("ops.launch.servers:worker", "Run only workers."),
    "read": ("ops.read_command:read", "Print a file's text as Auslese reads it, with tables as Markdown."),
    "backup": ("ops.backup.commands:backup", "Save the database, files and secrets, while running."),
    "restore": ("ops.backup.commands:restore", "Fill an empty installation from a backup."),
    "manage": ("ops.launch.commands:manage", "Run one of Django's management commands."),
    "doctor": ("ops.doctor.command:doctor", "Check the installation, and name the fix for each fault."),
    "test": ("ops.launch.test_command:test", "Run a checkout's checks (--quick: the fast ones)."),
}
# For these, a signal is the ordinary way to end.
SERVERS = ("demo", "serve", "web", "worker")


def main(arguments: Sequence[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or [""]
    _stop_on_signals()
    try:
        status = _dispatch(name, rest)
        sys.stdout.flush()
    except HostError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 0 if name in SERVERS else 130
    except BrokenPipeError:  # As in `auslese read FILE | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status


def _dispatch(name: str, arguments: list[str]) -> int:
    if name in OWN_COMMANDS:
        module, _, function = OWN_COMMANDS[name][0].partition(":")
        return getattr(import_module(module), function)(arguments) or 0
    if name == "--version":
        print(product_version())
        return 0
    if name == "help" and arguments:
        return _dispatch(arguments[0], ["--help"])

    from ops.launch import commands

    if name in ("-h", "--help", "help", ""):
        summaries = {own: summary for own, (_, summary) in OWN_COMMANDS.items()} | commands.summaries()
        lines = [f"  {command:<18}{summary}" for command, summary in summaries.items()]
        text = ["usage: auslese COMMAND [ARGUMENTS]", "", *lines, "", "More: auslese COMMAND --help"]
        print(*text, sep="\n", file=sys.stdout if name else sys.stderr)
        return 0 if name else 2
    return commands.run(name, arguments, other_names=OWN_COMMANDS)


def product_version() -> str:
    import tomllib
    from importlib.metadata import version

    from host.daemons import PROJECT_FOLDER

    if (project := PROJECT_FOLDER / "pyproject.toml").exists():
        return str(tomllib.loads(project.read_text())["project"]["version"])
    return version("auslese")


def _stop_on_signals() -> None:
    def interrupt(*_: object) -> NoReturn:
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Respect `nohup`.
        signal.signal(signal.SIGHUP, interrupt)


if __name__ == "__main__":
    sys.exit(main())
