"""Tells a list from the sections beside it whose headings call them superseded or archived."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from extraction.checks.printed import Printed
from extraction.checks.report import Report
from extraction.document.cells import Source
from extraction.document.lines import Line
from extraction.plan import Plan
from extraction.recipes.headings import lines_above, page_furniture
from extraction.records import Note
from extraction.rules.layouts import Layout
from extraction.vocabulary import keys_of, lexicon

_MOST_WORDS = 10
_NEAREST = 3


@dataclass
class Section:
    heading: Line
    rows: list[Line] = field(default_factory=list)


def _says_outdated(text: str) -> bool:
    return bool(lexicon("standing").found(keys_of(text)))


def _is_heading(line: Line) -> bool:
    """A sentence that mentions an archive says nothing of the rows below."""
    return len(keys_of(line.text)) <= _MOST_WORDS and not line.text.endswith(".")


def current_lists(
    source: Source, lines: Sequence[Line], layouts: list[Layout], plan: Plan
) -> tuple[list[Layout], list[Section]]:
    """Nothing is left out of a list that is outdated as a whole, or where the request names such rows."""
    asked = [plan.record, *(one.text for one in plan.row_conditions), *(one.name for one in plan.columns)]
    marked = {
        line.index
        for line in (lines if layouts and not any(map(_says_outdated, asked)) else ())
        if line.kind in ("text", "section") and _is_heading(line) and _says_outdated(line.text)
    }
    if not marked:
        return layouts, []
    furniture, sections = page_furniture(source, lines), []
    section, last = None, None
    for row in sorted((line for layout in layouts for line in layout.lines), key=lambda line: line.index):
        if last is None or row.index > last.index + 1:
            above = [one for one in lines_above(source, lines, row) if one.text not in furniture][:_NEAREST]
            if heading := next((one for one in above if one.index in marked), None):
                sections.append(section := Section(heading))
            elif above or last is None or row.header != last.header:
                section = None
        if section:
            section.rows.append(row)
        last = row
    gone = {row.index for one in sections for row in one.rows}
    rest = [replace(one, lines=[line for line in one.lines if line.index not in gone]) for one in layouts]
    current = [one for one in rest if one.lines]
    return (current, sections) if current and sections else (layouts, [])


def outdated_notes(report: Report, sections: Sequence[Section], printed: Printed) -> list[Note]:
    """Says what was left out. Unless a total or count bears that out, a person should look."""
    if not sections:
        return []
    place = sections[0].heading.start, sections[0].heading.end
    code = "section_not_counted" if report.complete else "section_left_out"
    count = sum(len(section.rows) for section in sections)
    return [printed.note(code, place, line=printed.excerpt(*place), count=count)]
