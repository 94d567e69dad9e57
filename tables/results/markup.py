"""The HTML of a table's rows. It is built here because a template takes ten times as long for each cell."""

from html import escape

from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from extraction.plan import Column
from tables.results import labels
from tables.results.locales import Formats
from tables.results.paging import RowPage
from tables.results.reasons import short_reason
from tables.results.remarks.wording import title_of
from tables.results.table import Amendment, DocumentOutcome, Row

# The side panel shows the rest.
LONGEST_SHOWN = 400
# A longer text is edited in the side panel, and many of them make the grid wrap its lines.
LONGEST_LINE = 80


def is_numeric(column: Column) -> bool:
    return column.type in ("number", "date")


def _classes(**marks: object) -> str:
    return " ".join(name.replace("_", "-") for name, holds in marks.items() if holds)


def _mark(kind: str, name: str, text: str = "") -> str:
    name, text = escape(name), escape(text)
    return f'<span class="mark mark-{kind}" role="img" aria-label="{name}" title="{name}">{text}</span>'


def needs_look(row: Row, columns: list[Column]) -> bool:
    doubtful = any(labels.cell_state(row, column) in ("unverified", "conflict") for column in columns)
    doubtful = doubtful or labels.lacks_contract(row.document, row.part)
    return row.uncertain or doubtful or row.document.check == "review"


class RowMarkup:
    def __init__(self, columns: list[Column], page: RowPage, formats: Formats, *, editable: bool) -> None:
        self.columns, self.page, self.formats = columns, page, formats
        self.states = {state: escape(name) for state, name in labels.state_names().items()}
        self.sources: dict[tuple[DocumentOutcome, int], str] = {}
        verdicts = [("check", "check", _("Confirm")), ("reject", "close", _("Reject"))] if editable else []
        self.buttons = "".join(
            f'<button type="button" tabindex="-1" data-verdict="{verdict}" title="{escape(label)}" '
            f'aria-label="{escape(label)}"><span class="icon icon-{icon}"></span></button>'
            for verdict, icon, label in verdicts
        )
        box = f'<input type="checkbox" tabindex="-1" data-pick aria-label="{escape(_("Select the row"))}">'
        self.box = box if editable else ""

    def rows(self, first: int) -> SafeString:
        return mark_safe("\n".join(self._row(row, line) for line, row in enumerate(self.page.rows, first)))

    def _row(self, row: Row, line: int) -> str:
        classes = _classes(
            uncertain=row.uncertain,
            rejected=row.rejected,
            added=row.added,
            copy=row.document.copy_of or row.part in row.document.uncounted,
        )
        cells = "".join(self._cell(row, column, index) for index, column in enumerate(self.columns))
        match = self._match(row) if self.page.has_match else ""
        if (part := (row.document, row.part)) not in self.sources:
            self.sources[part] = self._source(*part, row.amendments)
        return (
            f'<tr data-row="{row.key}" class="{classes}" data-line="{line}" aria-rowindex="{line + 2}" '
            f'data-state="{row.state}" data-stamp="{row.stamp}" data-comments="{sum(row.comments.values())}">'
            f'<th scope="row"><div>{self.box}<span class="line">{line + 1}</span>'
            f'<span class="marks">{self._marks(row)}</span></div></th>{cells}{match}{self.sources[part]}</tr>'
        )

    def _marks(self, row: Row) -> str:
        marks = [self._state(row)]
        if row.document.identity_of(row.part).credit_note:
            marks.append(_mark("credit", _("credit note")))
        if row.is_new:
            marks.append(_mark("new", pgettext("row", "new")))
        if count := sum(row.comments.values()):
            text = ngettext("%(count)s comment", "%(count)s comments", count)
            marks.append(_mark("comment", text % {"count": count}))
        if row.assignee:
            email = row.assignee.email
            marks.append(_mark("assignee", _("Assigned to %(who)s") % {"who": email}, email[:2].upper()))
        return "".join(marks)

    def _state(self, row: Row) -> str:
        if row.state != "open" and (change := row.rejected or row.confirmed):
            text = _("Rejected by %(who)s.") if row.rejected else _("Checked by %(who)s.")
            signed = text % {"who": labels.signature(change, self.formats)}
            return _mark(row.state, f"{signed} {change.reason}".strip())
        if row.reopened:
            return _mark("reopened", _("Open again: a checked value has changed"))
        if row.warnings:
            return _mark("look", f"{_('Needs a look')}: {title_of(row.warnings[0])}")
        if needs_look(row, self.columns):
            return _mark("look", _("Needs a look"))
        return '<span class="mark"></span>'

    def _cell(self, row: Row, column: Column, index: int) -> str:
        cell, state = row.cell(column), labels.cell_state(row, column)
        values = (labels.value_text(each, column, self.formats) for each in (cell, *cell.conflicts))
        text = " ≠ ".join(
            value if len(value) <= LONGEST_SHOWN else f"{value[:LONGEST_SHOWN]}…" for value in values
        )
        inner = f'<span class="value">{escape(text)}</span>'
        if cell.currency and cell.value is not None:
            inner += f' <span class="unit">{escape(cell.currency)}</span>'
        if cell.reason and (why := short_reason(cell)):
            inner += f'<span class="unit">{escape(why)}</span>'
        if column.name in row.amended and (old := labels.before_amendment(row, column, self.formats)):
            title = escape(_("Before the amendment"))
            inner += f'<s class="before" title="{title}">{escape(old[:LONGEST_LINE])}</s>'
        classes = _classes(
            number=is_numeric(column),
            lengthy=len(text) > LONGEST_LINE or "\n" in text,
            commented=row.comments.get(column.name),
            is_changed=column.name in row.reopened,
        )
        if state == "printed":
            return f'<td data-column="{index}" class="{classes}"><div>{inner}</div></td>'
        name = self.states[state]
        return (
            f'<td data-column="{index}" class="{classes} is-{state}" title="{name}">'
            f'<div><i role="img" aria-label="{name}"></i>{inner}</div></td>'
        )

    def _match(self, row: Row) -> str:
        level = "badge bad" if row.rejected else "badge ok" if row.state == "checked" else "muted"
        level, buttons = ("badge warn", self.buttons) if row.uncertain else (level, "")
        inner = f'<span class="{level}">{escape(labels.match_text(row))}</span>{buttons}'
        return f'<td data-column="match" class="match"><div>{inner}</div></td>'

    def _source(self, document: DocumentOutcome, part: int, amendments: list[Amendment]) -> str:
        why, notes = " ".join(labels.document_remarks(document, part)), " ".join(document.notes)
        remarks = (each for each in document.remarks.get(part, []) if each.state != "dismissed")
        titles = {
            title_of(each): each.needs_look for each in reversed(list(remarks)) if each.kind != "credit_note"
        }
        badges = [
            (document.partial, " warn", _("partly read"), notes),
            (
                document.check == "review" and not document.partial,
                " warn",
                labels.check_text(document),
                notes,
            ),
            (part, "", _("document %(part)s") % {"part": part}, why),
            (document.copy_of, "", _("copy"), why),
            *((True, " warn" * warns, title, why) for title, warns in titles.items()),
            (document.identity_of(part).credit_note, "", _("credit note"), why),
            (amendments, "", _("amended"), ", ".join(each.path for each in amendments)),
            (labels.lacks_contract(document, part), " warn", _("amendment"), why),
        ]
        collection = document.collection if self.page.several_collections else ""
        folder = "/".join(filter(None, (collection, document.folder)))
        path = escape("/".join(filter(None, (folder, document.name))))
        # Badges come first, so that a narrow column cuts the name and never a warning.
        inner = "".join(
            f'<span class="badge{level}" title="{escape(title)}">{escape(text)}</span> '
            for holds, level, text, title in badges
            if holds
        )
        inner += f'<span class="value">{escape(document.name)}</span>'
        if folder:
            inner += f' <span class="path">{escape(folder)}</span>'
        return f'<td data-column="file" class="file" title="{path}"><div>{inner}</div></td>'
