"""The options `--format` and `--output` of the commands that read paths."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.management.base import CommandError, CommandParser

WRONG_USAGE = 2
FORMATS = ("table", "json", "csv", "xlsx")


def add_output_options(parser: CommandParser) -> None:
    parser.add_argument("--format", choices=FORMATS, help="default: by the ending of FILE, else table")
    parser.add_argument("--output", type=Path, metavar="FILE", help="instead of standard output")


def check_output(options: dict[str, Any], *paths: Path) -> None:
    """Fills in the format. `paths` are those to be read."""
    output = options["output"]
    ending = output.suffix.lower()[1:] if output else ""
    options["format"] = options["format"] or (ending if ending in FORMATS else "table")
    if options["format"] == "xlsx" and not output and sys.stdout.isatty():
        raise CommandError(
            "A workbook cannot be shown in a terminal. Add --output FILE.", returncode=WRONG_USAGE
        )
    for path in paths:
        if not path.exists():
            raise CommandError(f"There is no file or folder “{path}”.")
    if output and (output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK)):
        raise CommandError(f"“{output}” cannot be written. Choose a file in a folder that you may write to.")
    if output and output.exists() and any(map(output.samefile, paths)):
        raise CommandError(
            "The output would overwrite the document. Choose another file.", returncode=WRONG_USAGE
        )


@contextmanager
def opened(output: Path | None) -> Iterator[IO[bytes]]:
    if output is None:
        yield sys.stdout.buffer
        sys.stdout.flush()
        return
    try:
        with output.open("wb") as file:
            yield file
    except OSError as error:
        raise CommandError(f"“{output}” could not be written: {error.strerror}.") from None
