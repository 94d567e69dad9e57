"""What the commands share: reading a secret, waiting for a sync and printing its result."""

import sys
from pathlib import Path
from time import sleep

from django.core.management.base import BaseCommand, CommandError

from host.terminal import plain
from jobs.models import Run
from jobs.runs import OPEN_STATES
from knowledge.sources.models import Source
from knowledge.sources.status import status_of


def text_of_file(name: str | None) -> str:
    if not name:
        return ""
    try:
        return sys.stdin.read() if name == "-" else Path(name).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError):
        raise CommandError(f"{name} cannot be read as text. It must hold the secret, or PEM.") from None


def print_result(command: BaseCommand, source: Source, *, of: Run | None) -> None:
    """Waits for the run, if there is one. A failed sync ends the command with its reason."""
    while of and Run.objects.filter(pk=of.pk, state__in=OPEN_STATES).exists():
        sleep(0.1)
    status = status_of(None, source)
    counts = ", ".join(f"{count} {name}" for name, count in status.counts.items())
    command.stdout.write(f"{source.place}: {counts}{' so far' if status.running else ''}.")
    for remark in status.remarks:
        command.stdout.write(f"{remark.count} × {remark.reason}")
        for path in remark.paths:
            command.stdout.write(f"  {plain(path)}")
    if status.error:
        raise CommandError(status.error)
