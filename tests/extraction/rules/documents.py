"""Small invented documents, and a short way to ask them."""

from extraction.planning.rule_planner import plan_request
from extraction.rules.part_readings import read_in_parts
from extraction.rules.reader import read_document
from parsing.builder import Builder


def document(*parts, media_type="application/pdf"):
    """A string is a paragraph, or a heading after "# "; a list is a table whose first row is its header."""
    builder = Builder(media_type)
    builder.new_page()
    for part in parts:
        if isinstance(part, list):
            header, *rows = ([cell.strip() for cell in row.split(";")] for row in part)
            builder.table([("header", header)] * any(header) + [("data", row) for row in rows])
        elif part == "\f":
            builder.new_page()
        elif part.startswith("# "):
            builder.heading(part[2:], 1)
        else:
            builder.paragraph(part)
    return builder.finish()


def ask(doc, request, columns=""):
    return read_in_parts(
        doc, plan_request(request, columns=columns.split(",") if columns else None), read_document
    )


def rows(reading):
    return [[cell.value for cell in record.cells.values()] for record in reading.records]


def codes(reading):
    return [note.code for note in reading.notes]


def invoice(*closing):
    return document(
        "Acme Bürotechnik GmbH · Werkstraße 1 · 12345 Beispielstadt",
        "Kunde & Söhne KG\nAm Markt 2\n54321 Musterdorf",
        "# Rechnung RE-2025-17",
        "Lieferdatum: 28.12.2024\nRechnungsdatum: 03.01.25\nKostenstelle: Vertrieb Nord",
        [
            "Pos.;Bezeichnung;Menge;Einzelpreis;Gesamt",
            "1;Monitor 27 Zoll;2 Stk.;300,00;600,00",
            "2;Hardware-Wartung;1;600,00;600,00",
            "3;Kabel;10;1,50;15,00",
        ],
        *(closing or ["Summe netto\t1.215,00 €\nzzgl. 19 % MwSt.\t230,85 €\nRechnungsbetrag\t1.445,85 €"]),
    )
