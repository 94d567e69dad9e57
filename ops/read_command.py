"""`auslese read`. It loads Django, which takes longer than reading most files, only to word a failure."""

import argparse
import codecs
import io
import sys
from pathlib import Path

from host.errors import HostError
from parsing.errors import Unreadable
from parsing.formats.registry import read_file
from parsing.markdown_view import as_markdown


def read(arguments: list[str]) -> None:
    description = "Print a file's text as Auslese reads it, with tables as Markdown."
    parser = argparse.ArgumentParser("auslese read", description=description)
    parser.add_argument("file", type=Path)
    path: Path = parser.parse_args(arguments).file
    if not path.is_file():
        raise HostError(
            f"{path} is a folder. Name one file." if path.is_dir() else f"There is no file {path}."
        )
    try:
        doc = read_file(str(path), path.name)
    except Unreadable as error:
        raise _failure(path, error.code, error.detail) from None
    except OSError:
        raise _failure(path, "not_opened") from None
    if isinstance(sys.stdout, io.TextIOWrapper) and codecs.lookup(sys.stdout.encoding).name != "utf-8":
        sys.stdout.reconfigure(encoding="utf-8")  # No other encoding holds every document's letters.
    sys.stdout.write(as_markdown(doc))
    if doc.unread_pages:
        pages = ", ".join(map(str, doc.unread_pages))
        print(f"No text could be read on these pages: {pages}", file=sys.stderr)


def _failure(path: Path, code: str, detail: str = "") -> HostError:
    from django.apps import apps

    from ops.launch.platform import Platform

    if not apps.ready:
        Platform()
    from knowledge.failures import failure_message

    return HostError(f"{path}: {failure_message(code, detail)}")
