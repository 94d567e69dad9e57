"""`auslese match`: reads two files or folders, and matches their rows."""

import io
import sys
from pathlib import Path
from time import sleep
from typing import IO, Any

from django.core.management.base import CommandError, CommandParser
from django.utils import translation

from extraction.models import Entry
from host.terminal import plain_line
from knowledge.models import Collection
from knowledge.scope import Scope
from ops.command_output import add_output_options, check_output, opened
from ops.private_tenant import follow_path, private_tenant, profile_for
from tables.following.models import Following
from tables.matching import labels
from tables.matching.exports import write_export
from tables.matching.plans import match_of
from tables.matching.result import Result
from tables.matching.rules import rule_in_words
from tables.matching.sides import TableSide
from tables.results.locales import terminal_formats, terminal_language
from tables.results.terminal import print_grid
from tables.saving import delete_table
from tables.summary.checks import checked_documents
from tables.summary.lists import document_lists
from tenants.commands import OperatorCommand
from tenants.models import Member

_MOST_DOCUMENTS = 20


class Command(OperatorCommand):
    help = "Match invoices against payments, or their lines against orders or prices."
    needs = "workers"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("left", type=Path, metavar="LEFT", help="invoices, or a list of open items")
        parser.add_argument(
            "right", type=Path, metavar="RIGHT", help="bank statements, orders or price lists"
        )
        parser.add_argument("--kind", choices=("payments", "order-lines"), required=True)
        add_output_options(parser)

    def check_options(self, options: dict[str, Any]) -> None:
        check_output(options, options["left"], options["right"])

    def handle(self, *args: Any, **options: Any) -> None:
        self.check_options(options)
        # Programs read the other forms, whose column names must not depend on the shell.
        language = terminal_language() if options["format"] == "table" else "en"
        with translation.override(language), private_tenant() as member:
            left, right = (self._collection(member, options[side]) for side in ("left", "right"))
            match = match_of(actor=member, kind=options["kind"], left=left, right=right)
            try:
                while Following.objects.filter(table__in=match.tables, run__isnull=False).exists():
                    sleep(0.05)
                for table in match.tables:
                    table.refresh_from_db()
                self._deliver(Result(match, Scope.for_member(member)), options)
            finally:
                # Readings are cached apart from tables, so matching again stays fast.
                for table in match.tables:
                    delete_table(actor=member, table=table)

    def _collection(self, member: Member, path: Path) -> Collection:
        collection = profile_for(member, path).collections.get()
        for name, reason in follow_path(collection=collection, source=path):
            self.say(f"{name}: {reason}")
        if not Scope.for_system(collection).documents().exists():
            raise CommandError(f"“{path}” holds no files.")
        return collection

    def _deliver(self, result: Result, options: dict[str, Any]) -> None:
        formats, form = terminal_formats(), options["format"]
        notes = [labels.counts_text(result), *rule_in_words(result.rule, formats), *result.remarks()]
        for side in result.sides.values():
            notes += _documents_without_rows(side) if isinstance(side, TableSide) else []
        on_screen = form == "table" and not options["output"]
        if on_screen:
            _print(result, sys.stdout)
        else:
            with opened(options["output"]) as file:
                if form == "table":
                    _print(result, text := io.StringIO())
                    file.write(text.getvalue().encode())
                else:
                    write_export(result, form, formats, file)
        for note in notes:
            print(plain_line(note), file=sys.stdout if on_screen else sys.stderr)
        if result.pending or not all(result.lines.values()):
            raise CommandError("One side could not be read, or has no rows of its kind.")


def _print(result: Result, file: IO[str]) -> None:
    formats = terminal_formats()
    print_grid(labels.text_grid(result, result.pairings, formats), set(), file)
    if account := labels.account_grid(result, formats):
        print(file=file)
        print_grid(account, set(range(1, len(account[0]))), file)
    print(file=file)


def _documents_without_rows(side: TableSide) -> list[str]:
    """And those whose rows may be wrong."""
    entries = side.findings.entries()
    lists = document_lists(entries, checked_documents(side.findings), _MOST_DOCUMENTS, [])
    with_rows = set(entries.filter(state=Entry.State.ROWS).values_list("document__path", flat=True))
    lines = []
    for each in lists:
        items = [item for item in each.items if each.problem or item.text not in with_rows]
        lines += [f"{each.title}: {item.text}: {item.detail}" for item in items]
        lines += [f"{each.title}: … (+{each.more})"] if items and each.more else []
    return lines
