"""One row for each section that holds the asked words in its heading or its text."""

from extraction.conditions import COMPARISONS
from extraction.document.cells import Span, derived
from extraction.document.sections import (
    Section,
    excerpt,
    find_sections,
    only_groups_others,
    opening,
    places_of,
)
from extraction.kinds import kind_of_noun
from extraction.plan import Column, Condition, Plan
from extraction.records import Cell, Note, Reading, Record
from extraction.roles import OF_DOCUMENT, role_of
from extraction.rules.column_values import DocumentValues
from extraction.vocabulary import keys_of, lexicon


def read_sections(values: DocumentValues, plan: Plan) -> Reading:
    source, reading = values.source, Reading(method="sections")
    sections = find_sections(source)
    signed = [
        section for section in sections if section.number and source.text.startswith("§", section.number[0])
    ]
    # In a statute, the title page and the headings of books and titles are no sections.
    if len(signed) * 2 > len(sections):
        sections = signed
    else:
        sections = [section for section in sections if not only_groups_others(source, section)]
    worded = [condition for condition in plan.row_conditions if condition.operator not in COMPARISONS]
    certain = len(worded) == len(plan.row_conditions)
    for section in sections:
        found = [places_of(source, condition, _searched(section, condition)) for condition in worded]
        if any(
            bool(places) == _is_negative(condition) for condition, places in zip(worded, found, strict=True)
        ):
            reading.dropped += 1
            continue
        places = sorted(place for places in found for place in places)
        cells = {column.name: _cell(values, section, places, column) for column in plan.columns}
        reading.records.append(
            Record(cells=cells, match="yes" if certain else "uncertain", start=section.start)
        )
    empty = [
        c.name
        for c in plan.columns
        if not _part(c) and all(r.cells[c.name].basis == "empty" for r in reading.records)
    ]
    if empty and reading.records:
        reading.notes.append(Note(code="column_not_found", params={"columns": ", ".join(empty)}))
    return reading


def _is_negative(condition: Condition) -> bool:
    return condition.operator == "lacks" or condition.negated


def _searched(section: Section, condition: Condition) -> Span | None:
    if not condition.subject:
        return section.start, section.end
    in_heading = lexicon("request").exact(keys_of(condition.subject)) == "heading"
    return section.heading if in_heading else (section.body, section.end)


def _part(column: Column) -> str | None:
    """Which part of a section a column asks for."""
    role, keys = role_of(column.name), keys_of(column.name)
    if lexicon("request").exact(keys) == "body" or role == "passage":
        return "passage"
    if role in ("heading", "title", "description"):
        return "heading"
    if (
        role in ("number", "position")
        or kind_of_noun(column.name) == "section"
        or "section" in lexicon("records").found(keys)
    ):
        return "number"
    return "page" if role == "page" else None


def _cell(values: DocumentValues, section: Section, places: list[Span], column: Column) -> Cell:
    source = values.source
    in_body = [place for place in places if place[0] >= section.body]
    match _part(column):
        case "number":
            return source.cell(*section.number) if section.number else Cell()
        case "heading":
            return source.cell(*section.heading) if section.heading else Cell()
        case "passage":
            body = (section.body, section.end)
            start, end = excerpt(source, in_body[0], body) if in_body else opening(source, section)
            return source.cell(start, end) if start < end else Cell()
        case "page":
            place = places[0] if places else (section.start, section.body)
            return derived(str(source.doc.page_at(place[0])), source.printed(None, *place))
    return (
        values.cell(column)
        if column.per_document or role_of(column.name) in OF_DOCUMENT | {"date"}
        else Cell()
    )
