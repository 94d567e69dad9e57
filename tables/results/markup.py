"""The HTML of a table's rows. It is built here because a template takes ten times as long for each cell."""

from html import escape

from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from extraction.plan import Column
from tables.results import labels
from tables.results.locales import Formats
from tables.results.table import DocumentOutcome, ResultTable, Row

# The side panel shows the rest.
LONGEST_SHOWN = 400


def is_numeric(column: Column) -> bool:
    return column.type in ("number", "date")


class RowMarkup:
    def __init__(self, table: ResultTable, formats: Formats, *, editable: bool) -> None:
        self.columns, self.formats = table.columns, formats
        self.has_match, self.with_collection = table.has_match, table.several_collections
        self.numbers = {row: number for number, row in enumerate(table.rows, 1)}
        self.states = {state: escape(name) for state, name in labels.state_names().items()}
        self.sources: dict[tuple[DocumentOutcome, int], str] = {}
        verdicts = [("confirm", "check", _("Confirm")), ("reject", "close", _("Reject"))] if editable else []
        self.buttons = "".join(
            f'<button type="button" tabindex="-1" data-verdict="{verdict}" title="{escape(label)}" '
            f'aria-label="{escape(label)}"><span class="icon icon-{icon}"></span></button>'
            for verdict, icon, label in verdicts
        )

    def rows(self, rows: list[Row]) -> SafeString:
        return mark_safe("\n".join(map(self._row, rows)))

    def _row(self, row: Row) -> str:
        marks = {"uncertain": row.uncertain, "rejected": row.rejected, "added": row.added}
        classes = " ".join(name for name, holds in (marks | {"copy": row.document.copy_of}).items() if holds)
        cells = "".join(self._cell(row, column) for column in self.columns)
        match = self._match(row) if self.has_match else ""
        if (part := (row.document, row.part)) not in self.sources:
            self.sources[part] = self._source(*part)
        start = f'<tr data-row="{row.key}" class="{classes}"><th scope="row">{self.numbers[row]}</th>'
        return f"{start}{cells}{match}{self.sources[part]}</tr>"

    def _cell(self, row: Row, column: Column) -> str:
        cell, state = row.cell(column), labels.cell_state(row, column)
        values = (labels.value_text(each, column, self.formats) for each in (cell, *cell.conflicts))
        text = " ≠ ".join(
            value if len(value) <= LONGEST_SHOWN else f"{value[:LONGEST_SHOWN]}…" for value in values
        )
        inner = f'<span class="value">{escape(text)}</span>'
        if cell.currency and cell.value is not None:
            inner += f' <span class="unit">{escape(cell.currency)}</span>'
        kind = "number" if is_numeric(column) else "long" if len(text) > 32 else "short"
        if state == "printed":
            return f'<td class="{kind}">{inner}</td>'
        name = self.states[state]
        return (
            f'<td class="{kind} is-{state}" title="{name}"><i role="img" aria-label="{name}"></i>{inner}</td>'
        )

    def _match(self, row: Row) -> str:
        text = escape(labels.match_text(row))
        if row.uncertain:
            return f'<td class="match"><span class="badge warn">{text}</span>{self.buttons}</td>'
        level = "badge bad" if row.rejected else "badge ok" if row.confirmed else "muted"
        return f'<td class="match"><span class="{level}">{text}</span></td>'

    def _source(self, document: DocumentOutcome, part: int) -> str:
        marks = [
            (part, "", _("document %(part)s") % {"part": part}),
            (document.copy_of, "", _("copy")),
            (document.same_number.get(part), " warn", _("same number")),
            (document.identity_of(part).credit_note, "", _("credit note")),
        ]
        why = escape(" ".join(labels.document_remarks(document, part)))
        name = escape(document.name)
        if document.partial:
            name += f' <span class="partly">{escape(_("(partly read)"))}</span>'
        name += "".join(
            f' <span class="badge{level}" title="{why}">{escape(text)}</span>'
            for holds, level, text in marks
            if holds
        )
        if document.check == "review" and not document.partial:
            notes = escape(" ".join(document.notes))
            name += f' <span class="badge warn" title="{notes}">{escape(labels.check_text(document))}</span>'
        folder = "/".join(
            filter(None, (document.collection if self.with_collection else "", document.folder))
        )
        path = (
            f'<div class="path" title="{escape(folder)}"><bdi>{escape(folder)}</bdi></div>' if folder else ""
        )
        return f'<td class="file"><span class="value">{name}</span> {path}</td>'
