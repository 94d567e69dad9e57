"""Lets a person choose another source for a column. In a chat, that is a follow-up."""

from django.db import transaction
from django.utils.translation import gettext as _

from agents.models import Message
from agents.threads import ask
from extraction.checks.printed import Printed
from extraction.document.cells import Source
from extraction.document.lines import layout_key
from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column, SourceChoice
from extraction.recipes.choices import cells_from, layouts_of, options_for
from extraction.settings import RUN_KIND
from knowledge.contents import parsed
from tables.results.provenance import word_provenance
from tables.results.table import Row
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member

MOST_OPTIONS = 60
_SAMPLE = 50


def can_choose(findings: Findings, row: Row, column: Column) -> bool:
    """A table that another agent has asked for takes no follow-ups from its reader."""
    run = findings.answer.run if findings.answer else None
    is_copied = bool(row.document.layouts) and row.place.isdigit()
    is_own = not column.per_document and column.type != "boolean" and not column.formula
    return is_copied and is_own and (run is None or (run.kind == RUN_KIND and not run.parent_id))


class Sources:
    """The places in a row's layout that could fill a column."""

    def __init__(self, findings: Findings, row: Row, column: Column) -> None:
        if not can_choose(findings, row, column):
            raise Refusal(_("The source of this column cannot be changed. Correct its cells instead."))
        self.findings, self.row, self.column = findings, row, column
        self.printed = Printed(Source(parsed(findings.scope.document(row.document.document_id))))
        self.line = self.printed.line_at(row.record.start)
        self.layout = layout_key(self.line)
        starts = [record.start for record in row.document.records]
        if self.line.header is not None:
            # Headings and values to fill down also stand at the rows that a condition has dropped.
            taken = {self.printed.line_at(start).index for start in starts}
            starts += [
                one.start for one in self.printed.lines if one.kind == "data" and one.index not in taken
            ]
        self.records = layouts_of(self.printed, starts).get(self.layout, [])

    @property
    def chosen(self) -> str:
        own = (self.column.name, self.layout)
        return next((one.source for one in self.findings.plan.choices if (one.column, one.layout) == own), "")

    def options(self) -> list[tuple[str, str, str]]:
        """Those that give values of the column's type: the key, the words, and a value as example."""
        if self.line not in self.records:
            return []
        at = self.records.index(self.line)
        near = self.records[max(0, at - _SAMPLE) : at + _SAMPLE]
        found = []
        for option in list(options_for(self.printed, self.records))[:MOST_OPTIONS]:
            cells = cells_from(self.printed, near, self.column, option.origins)
            examples = (cell.text for cell in (cells[self.line.start], *cells.values()) if cell.text)
            if example := next(examples, None):
                found.append((option.key, word_provenance(option.provenance), example))
        return found

    def choice(self, key: str) -> SourceChoice:
        """An empty key leaves the source to the reader again."""
        if key and key not in [option[0] for option in self.options()]:
            raise Refusal(_("Choose one of the sources in the list."))
        return SourceChoice(column=self.column.name, layout=self.layout, source=key)

    @transaction.atomic
    def choose(self, *, actor: Member, message: Message, key: str) -> Message:
        choice = self.choice(key)
        text = (
            _("Read “%(column)s” from the source that I have chosen")
            if key
            else _("Find the source of “%(column)s” yourself again")
        )
        audit(
            actor,
            "table.changed",
            run=str(message.run_id),
            document=self.row.document.document_id,
            kind="source",
        )
        return ask(
            thread=message.thread,
            text=text % {"column": self.column.name},
            options={"source_choice": (self.findings.extraction.pk, choice.model_dump())},
        )
