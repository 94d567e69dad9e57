"""Readings written by hand, so that the checks are tested without any reader."""

import re

from extraction.checks.checker import check_records
from extraction.checks.printed import Printed
from extraction.document.cells import Source, decimal_of
from extraction.document.lines import lines_of
from extraction.document.rows import FoundRecord
from extraction.plan import Column, Plan
from extraction.roles import role_of, type_of
from parsing.builder import Builder


def source_of(*parts):
    """A string is a paragraph, and a list a table with its header first. "=" opens a total row."""
    builder = Builder("application/pdf")
    builder.new_page()
    for part in parts:
        if part == "\f":
            builder.new_page()
        elif isinstance(part, str):
            builder.paragraph(part)
        else:
            kinds = ["header", *("total" if row.startswith("=") else "data" for row in part[1:])]
            builder.table([(kind, row.lstrip("=").split(";")) for kind, row in zip(kinds, part, strict=True)])
    return Source(builder.finish())


def kind_of(name):
    return "number" if name in ("Balance", "Miles", "Gallons") else type_of(name)


def table_records(source, names=None):
    """Each data row as a record, with its cells under their headers or under the given names."""
    records = []
    for line in lines_of(source):
        if line.kind == "data":
            cells = {
                name: source.cell(*span, kind_of(name), header)
                for name, header, span in zip(names or line.header, line.header, line.cells, strict=True)
            }
            roles = {"balance" if name == "Balance" else role_of(name): cell for name, cell in cells.items()}
            roles.pop(None, None)
            records.append(FoundRecord(start=line.start, end=line.end, cells=cells, roles=roles))
    return records


def text_records(source, pattern):
    """Each match as a record, with its named groups as cells."""
    return [
        FoundRecord(
            start=match.start(),
            end=match.end(),
            cells={name: source.cell(*match.span(name), kind_of(name)) for name in match.groupdict()},
        )
        for match in re.finditer(pattern, source.text)
    ]


def negate(record, name="Amount"):
    record.cells[name].value = str(-decimal_of(record.cells[name]))


def check(source, records, columns, record="invoice line", unit="record"):
    asked = [Column(name=name, type=kind_of(name)) for name in columns.split(",")]
    return check_records(Printed(source), Plan(unit=unit, record=record, columns=asked), records)


def problems(report):
    return [note.code for note in report.problems]


def proofs(report):
    return [note.code for note in report.proofs]
