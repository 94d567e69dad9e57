"""`auslese extract`: the chat's pipeline over a file or folder."""

import sys
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import translation

from agents.blueprints import blueprint_named
from agents.models import Message
from agents.profiles import checked_settings
from agents.scopes import scope_of
from agents.terminal import add_set_option
from agents.threads import start_thread
from extraction.blueprint import BLUEPRINT
from extraction.facts import facts_of
from extraction.models import Entry
from extraction.pipeline.visible_rows import findings_of
from extraction.planning.json_schema import MOST_BYTES, SchemaError, TableSchema, read_schema
from host.terminal import plain
from jobs.models import Run
from ops.command_output import WRONG_USAGE, add_output_options, check_output, opened
from ops.private_tenant import discard, follow_path, forget, private_tenant, profile_for
from parsing.values.text_search import fold
from tables.results.exports import export, write_export
from tables.results.loader import load_table
from tables.results.locales import terminal_formats
from tables.results.stored_listing import current_listing
from tables.terminal import ask_and_wait, print_result
from tenants.commands import OperatorCommand
from tenants.errors import Refusal
from tenants.models import Member


def _columns(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if not all(names) or len({fold(name) for name in names}) < len(names):
        raise ArgumentTypeError("give different names with commas between them, such as “Date,Seller,Total”")
    return names


def _schema(path: str) -> TableSchema:
    try:
        with Path(path).open("rb") as file:
            return read_schema(file.read(MOST_BYTES + 1))
    except OSError as error:
        raise ArgumentTypeError(f"“{path}” cannot be read: {error.strerror}.") from None
    except SchemaError as error:
        raise ArgumentTypeError(f"“{path}”: {error}") from None


def _fixed_columns(options: dict[str, Any]) -> dict[str, Any]:
    if not (schema := options["schema"]):
        return {"columns": options["columns"]}
    details = {one.name: one.model_dump(exclude_defaults=True) | {"type": one.type} for one in schema.columns}
    return {"columns": list(details), "column_details": details}


class Command(OperatorCommand):
    help = "Make a table from a file or a folder of documents."
    needs = "workers"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", nargs="?", type=Path, metavar="PATH", help="a file or folder")
        parser.add_argument(
            "request", nargs="?", metavar="REQUEST", help="the rows that you want, in your words"
        )
        fixed = parser.add_mutually_exclusive_group()
        fixed.add_argument(
            "--columns", type=_columns, metavar='"A,B,C"', help="fix the columns and their order"
        )
        fixed.add_argument(
            "--schema",
            type=_schema,
            metavar="FILE",
            help="take typed and described columns from a JSON Schema; REQUEST is then optional",
        )
        add_output_options(parser)
        parser.add_argument(
            "--forget",
            action="store_true",
            help="remove what is kept of PATH (or of all paths), after answering any REQUEST",
        )
        add_set_option(parser)

    def check_options(self, options: dict[str, Any]) -> None:
        """Fills in defaults and refuses bad options. `auslese` calls this before it starts any service."""
        if options["schema"] and options["request"] is None:
            options["request"] = "All rows" if options["schema"].is_list else "All documents"
        if _asks(options):
            _check(options)

    def handle(self, *args: Any, **options: Any) -> None:
        self.check_options(options)
        with private_tenant() as member:
            try:
                if _asks(options):
                    self._answer(member, options)
            finally:
                if options["forget"]:
                    self.say(f"Documents forgotten: {forget(source=options['path'])}.")

    def _answer(self, member: Member, options: dict[str, Any]) -> None:
        profile = profile_for(member, options["path"])
        for path, reason in follow_path(collection=profile.collections.get(), source=options["path"]):
            self.say(f"{path}: {reason}")
        thread = start_thread(member=member, profile=profile)
        try:
            message = ask_and_wait(
                thread=thread,
                text=options["request"],
                settings=dict(options["set"]),
                options=_fixed_columns(options),
            )
            with translation.override(message.run.language):
                _deliver(message, options)
        finally:
            # Cached readings are stored separately, so asking again stays fast.
            discard(thread)


def _asks(options: dict[str, Any]) -> bool:
    return options["request"] is not None or not options["forget"]


def _check(options: dict[str, Any]) -> None:
    path = options["path"]
    if path is None or not (options["request"] or "").strip():
        usage = 'Give a path and a request, such as: auslese extract invoices "List every line item"'
        raise CommandError(usage, returncode=WRONG_USAGE)
    try:
        checked_settings(blueprint_named(BLUEPRINT), dict(options["set"]))
    except Refusal as refusal:
        raise CommandError(str(refusal), returncode=WRONG_USAGE) from None
    check_output(options, path)


def _deliver(message: Message, options: dict[str, Any]) -> None:
    run, output = message.run, options["output"]
    scope = scope_of(run)
    if not scope.documents().exists():
        raise CommandError(f"“{options['path']}” holds no files, or none that the path filter lets through.")
    findings, form = findings_of(run.pk, scope), options["format"]
    table = load_table(run, scope, so_far=False) if form == "table" else None
    on_screen = table is not None and not output
    if findings is not None and not on_screen:
        with opened(output) as file:
            if table is None:
                write_export(current_listing(findings), form, terminal_formats(), file)
            else:
                file.write(export(table, form))
    print_result(message, table if on_screen else None, sys.stdout if on_screen else sys.stderr)
    if run.state != Run.State.DONE or findings is None:
        raise CommandError(plain(run.error or message.answer))
    # A selection that matches nothing is an empty table, also beside a file that cannot be read.
    facts = facts_of(run.extraction_answer)
    tried = facts.coverage.selected or not facts.coverage.left_out
    if tried and set(findings.entries().values_list("state", flat=True)) == {Entry.State.FAILED}:
        raise CommandError("None of the documents could be read.")
