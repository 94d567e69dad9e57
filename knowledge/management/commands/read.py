"""auslese read"""

import codecs
import io
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.failures import failure_message
from parsing.errors import Unreadable
from parsing.formats.registry import read_file
from parsing.markdown_view import as_markdown
from tenants.commands import OperatorCommand


class Command(OperatorCommand):
    help = "Print a file's text as Auslese reads it, with tables as Markdown."
    needs = "nothing"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        path: Path = options["file"]
        if not path.is_file():
            raise CommandError(
                f"{path} is a folder. Name one file." if path.is_dir() else f"There is no file {path}."
            )
        try:
            doc = read_file(str(path), path.name)
        except Unreadable as error:
            raise CommandError(f"{path}: {failure_message(error.code, error.detail)}") from None
        except OSError:
            raise CommandError(f"{path}: {failure_message('not_opened')}") from None
        if isinstance(sys.stdout, io.TextIOWrapper) and codecs.lookup(sys.stdout.encoding).name != "utf-8":
            sys.stdout.reconfigure(encoding="utf-8")  # No other encoding holds every document's letters.
        self.stdout.write(as_markdown(doc), ending="")
        if doc.unread_pages:
            pages = ", ".join(map(str, doc.unread_pages))
            self.say(f"No text could be read on these pages: {pages}")
