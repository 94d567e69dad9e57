"""`auslese evaluate`: reads a checked table's documents with other models, and compares."""

import json
import sys
from dataclasses import replace
from time import sleep
from typing import Any

from django.core.management.base import CommandError, CommandParser

from host.terminal import plain_line, progress_bar
from jobs.runs import stop_run
from tables.evaluation import presentation
from tables.evaluation.checked_documents import MOST_DOCUMENTS
from tables.evaluation.estimates import NO_MODEL, Estimate, estimate
from tables.evaluation.models import Evaluation
from tables.evaluation.report import Report, report_of
from tables.evaluation.runs import start_evaluation
from tables.results.access import OpenTable, open_table
from tables.results.locales import terminal_formats
from tables.results.models import Role, Table
from tables.results.terminal import print_grid
from tenants.commands import TenantCommand
from tenants.models import Tenant
from tenants.people import member_named

_DIFFERENCES_SHOWN = 10


class Command(TenantCommand):
    help = "Read a checked table's documents with other models, and compare the results."
    needs = "workers"

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("table", metavar="TABLE", help="the number or title of a saved table")
        add(
            "--model",
            action="append",
            default=[],
            metavar="NAME",
            help="by default, the table's and the environment's",
        )
        add(
            "--user",
            metavar="EMAIL",
            help="the editor whose rights apply; by default, the table's and the environment'ser",
        )
        add("--documents", type=int, default=MOST_DOCUMENTS, metavar="N", help="read at most so many")
        add("--estimate", action="store_true", help="only estimate the cost")
        add("--yes", action="store_true", help="do not ask before starting")
        add("--format", choices=("table", "json"), default="table")

    def handle_in(self, tenant: Tenant, options: dict[str, Any]) -> None:
        opened = _opened(tenant, options["table"], options["user"])
        offered = estimate(opened, documents=options["documents"], by_operator=True)
        offered.require_documents()
        usual = [one.name for one in offered.offers if one.is_current or options["estimate"]]
        usual += [one.name for one in offered.offers if one.choice and not one.endpoint]
        chosen = {one.name: one for one in map(offered.named, [NO_MODEL, *(options["model"] or usual)])}
        offered = replace(offered, offers=list(chosen.values()))
        as_json = options["format"] == "json"
        if options["estimate"]:
            print(json.dumps(presentation.estimate_json(offered), indent=2) if as_json else _words(offered))
            return
        self.say(_words(offered))
        if len(chosen) > 1 and sys.stdin.isatty() and not options["yes"]:
            self.say("Send the documents to these models? [y/N]")
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise CommandError("Nothing was read.")
        evaluation = start_evaluation(
            opened, models=list(chosen), documents=options["documents"], by_operator=True
        )
        report = _wait_for(opened, evaluation)
        if as_json:
            print(json.dumps(presentation.report_json(report), indent=2))
        else:
            _print(report)
        if evaluation.run.error:
            raise CommandError(evaluation.run.error)
        if failed := [one.candidate.name for one in report.outcomes if len(one.failures) == report.documents]:
            raise CommandError(f"No document was read with: {', '.join(failed)}")


def _opened(tenant: Tenant, name: str, email: str | None) -> OpenTable:
    saved = Table.objects.filter(extraction__isnull=False).order_by("pk")
    found = list(saved.filter(pk=name)) if name.isascii() and name.isdigit() and len(name) < 19 else []
    found = found or list(saved.filter(title=name))
    if len(found) != 1:
        choices = ", ".join(f"{one.pk} ({plain_line(one.title)})" for one in found or saved[:30]) or "none"
        raise CommandError(f"“{name}” does not name one saved table. Give its number: {choices}")
    member = member_named(tenant, email) if email else found[0].owner
    if member is None:
        raise CommandError("The table has no owner. Name one of its editors with --user.")
    return open_table(member, found[0].pk, needs=Role.EDITOR)


def _words(offered: Estimate) -> str:
    lines = [presentation.sample_text(offered)]
    for one in offered.offers:
        tokens = one.usage.input_tokens + one.usage.output_tokens
        cost = presentation.cost_text(one.cost, one.currency, terminal_formats())
        lines += [plain_line(f"Estimate for {one.name}: {tokens:,} tokens, {cost}")] if one.choice else []
    return "\n".join(lines)


def _wait_for(opened: OpenTable, evaluation: Evaluation) -> Report:
    try:
        with progress_bar() as bar:
            task = bar.add_task("", total=None)
            while not evaluation.run.ended:
                report = report_of(opened, evaluation)
                bar.update(task, completed=report.done, total=report.total)
                sleep(0.25)
                evaluation.run.refresh_from_db()
    finally:
        # Only this process would do its jobs.
        stop_run(evaluation.run)
    return report_of(open_table(opened.member, opened.table.pk, needs=Role.EDITOR), evaluation)


def _print(report: Report) -> None:
    formats = terminal_formats()
    grid = [list(map(plain_line, line)) for line in presentation.report_grid(report, formats)]
    print_grid(grid, set(range(1, len(grid[0]))), sys.stdout)
    print(f"\n{presentation.coverage_text(report)}")
    for outcome in report.outcomes:
        lines = [f"{file.path}: {reason}" for file, reason in outcome.failures]
        for file, difference in outcome.differences:
            one = presentation.difference_line(file, difference, report.columns, formats)
            lines.append(f"{one.path}: {one.what}{' (silent)' * one.silent}: {one.expected} → {one.found}")
        if lines:
            print(f"\n{plain_line(presentation.title_of(outcome.candidate.name))}")
        for line in lines[:_DIFFERENCES_SHOWN] + ["…"] * (len(lines) > _DIFFERENCES_SHOWN):
            print(f"  {plain_line(line)}")
