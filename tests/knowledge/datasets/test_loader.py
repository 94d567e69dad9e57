"""Files as people save them, and the tables that they become."""

import csv
import io
import tempfile
import zipfile
from datetime import date, datetime
from decimal import Decimal as D
from pathlib import Path

import duckdb
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.datasets.loader.outcome import SheetLayout
from knowledge.datasets.loader.sheets import load
from knowledge.datasets.notes import note_message


def loaded(data, name="t.csv", layout=None):
    """The column names, the rows and the codes of the notes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        (table,) = load(str(path), name, folder, {"": layout} if layout else {})
        rows = duckdb.read_parquet(table.path).fetchall()
    assert all(map(note_message, table.notes))
    return [column["name"] for column in table.columns], rows, [note["code"] for note in table.notes]


def columns_as_file(columns):
    lines = zip(*([f"c{at}", *cells] for at, cells in enumerate(columns)), strict=True)
    return "".join(f"row {';'.join(['x', *cells])}\n" for cells in lines)


def check(cases, expected_notes, layout=None):
    _names, rows, notes = loaded(
        columns_as_file([cells for cells, _ in cases]), layout=layout or SheetLayout(1)
    )
    found = [list(column) for column in zip(*rows, strict=True)][1:]
    assert found == [values or cells for cells, values in cases]
    assert notes == expected_notes


def test_numbers_and_dates_are_read_as_they_are_printed():
    check(
        [
            (["1.234,56 €", "5,- €"], [D("1234.56"), 5]),
            (["12,50-", "(3,00)"], [D("-12.5"), -3]),
            (["1 200,5", "k.A."], [D("1200.5"), None]),
            (["1.200", "15"], [1200, 15]),
            (["1,5e-03", "2"], [D("0.0015"), 2]),
            (["31.12.24", "1. März 2025"], [date(2024, 12, 31), date(2025, 3, 1)]),
            (["01.02.2025 9:05", "02.02.2025"], [datetime(2025, 2, 1, 9, 5), datetime(2025, 2, 2)]),
            (
                ["2025-01-01T00:30:00+01:00", "2025-01-01 12:10 AM"],
                [datetime(2024, 12, 31, 23, 30), datetime(2025, 1, 1, 0, 10)],
            ),
            (["WAHR", "falsch"], [True, False]),
        ],
        ["unit", "placeholders", "settled", "utc"],
    )


def test_what_is_ambiguous_or_no_quantity_stays_text_with_its_cause():
    cases = [
        ["1.234", "5"],
        ["01/02/2024", "03/04/2024"],
        ["007", "12"],
        ["12345678901234567", "1"],
        ["4,00638E+12", "1"],
        ["5 €", "5 $"],
        ["1,5", "1.5"],
    ]
    notes = [
        "ambiguous_number",
        "ambiguous_date",
        "leading_zeros",
        "long_ids",
        "rounded",
        "mixed_units",
        "mixed",
    ]
    check([(cells, None) for cells in cases], notes)


def test_an_editors_type_settles_it_and_counts_what_does_not_fit():
    types = {"c0": "number_point", "c1": "date_month_first", "c2": "integer", "c3": "boolean", "c4": "text"}
    cases = [(["1.234", "open"], [D("1.234"), None]), (["01/02/2024", ""], [date(2024, 1, 2), None])]
    cases += [(["007", "1.200"], [7, 1200]), (["ja", "nein"], [True, False]), (["1", "2"], None)]
    check(cases, ["unfit"], SheetLayout(1, types))


def test_the_last_row_has_its_say_about_type_places_and_encoding():
    text = "a;b;c;d\n" + "1;1,5;01.02.2025;x\n" * 3000 + "Größe;0,125;30.02.2025;x\n"
    _names, rows, notes = loaded(text.encode("cp1252"))
    assert (rows[0], rows[-1][:2]) == (("1", D("1.5"), "01.02.2025", "x"), ("Größe", D("0.125")))
    assert notes == ["mixed", "mixed"]


def test_each_row_that_is_set_aside_has_a_note():
    text = (
        "Umsatz 2025\n\nKunde;Ort;Betrag\nAcme;Ulm;1,00\nTotal;Paris;7,00\n;;\nSumme Q1;;8,00\n"
        "Kunde;Ort;Betrag\n"
        "Bolt;Kiel\nCord;Jena;2,00;extra\nGesamt;;10,00\n\nStand: 01.02.2025\n"
    )
    names, rows, notes = loaded(text)
    assert (names, [row[0] for row in rows]) == (
        ["Kunde", "Ort", "Betrag", "column_4"],
        ["Acme", "Total", "Bolt", "Cord"],
    )
    assert notes == [
        "above_header",
        "empty_rows",
        "repeated_headers",
        "remarks",
        "totals",
        "short_rows",
        "long_rows",
    ]


def test_the_note_on_a_title_quotes_it(tmp_path):
    (tmp_path / "file").write_text("Umsatz 2025\nin Tsd. EUR\n\nKunde;Ort;Betrag\nAcme;Ulm;1\nBolt;Kiel;2\n")
    (table,) = load(str(tmp_path / "file"), "t.csv", str(tmp_path), {})
    assert [note_message(note) for note in table.notes] == [
        "Rows above the header, which are not in the table: 2 (Umsatz 2025 / in Tsd. EUR)."
    ]


@pytest.mark.parametrize(("last", "count", "code"), [("3,00", 2, "totals"), ("9,00", 3, "kept_totals")])
def test_a_full_row_is_a_total_only_if_it_adds_up(last, count, code):
    _names, rows, notes = loaded(f"Vendor;Amount\nAcme;1,00\nBolt;2,00\nTotal;{last}\n")
    assert (len(rows), notes) == (count, [code])


@pytest.mark.parametrize(
    ("text", "count", "notes"),
    [
        ("Pos;Text;Betrag\n1;a;1,00\n2;b;2,00\n;Netto;3,00\n;MwSt;0,57\n;Brutto;3,57\n", 2, ["totals"]),
        ("Vendor;Note;Amount\nAcme;a;1,00\nTotal;;9,00\nCord;c;4,00\n", 3, ["kept_totals"]),
        ("Titel;Jahr\nEins;2001\nZwei;2002\nDer lange Weg nach Hause;\n", 3, []),
        (
            "Ort;Wer;Betrag\nKiel;c;4,00\nKiel Ergebnis;;4,00\nUlm;a;1,00\nUlm;b;2,00\nUlm Ergebnis;;3,00\n"
            "Gesamtergebnis;;7,00\n",
            3,
            ["totals"],
        ),
        (
            "Ort;Zahl;Betrag\nUlm;1;1,00\nUlm;1;2,00\n;2;3,00\nKiel;1;4,00\nKiel;1;5,00\n;2;9,00\n",
            4,
            ["totals"],
        ),
        ("Text;Konto;Betrag\na;x;1,00\nb;x;2,00\nÜbertrag;;3,00\nc;x;4,00\n", 3, ["totals"]),
        ("Ort;Wer;Betrag\nUlm;a;4,00\n;;4,00\nKiel;b;1,00\n", 3, []),
        ("Wer;Ort;Betrag\na;U;1,00\nb;U;2,00\nTotal Energies;U;3,00\nc;K;5,00\n", 4, ["records_like_totals"]),
        ("Id;Name;Betrag\n#1;a;1,00\n#2;b;2,00\n#3;;\n", 3, []),
        (
            "Wer;Betrag\na;1,00\nb;4,00\nSumme;5,00\nMittelwert;2,50\nAnzahl Datensätze;2\n",
            2,
            ["statistics", "totals"],
        ),
        (
            "Wer;Ort;Betrag\na;U;1\nb;K;4\n\nStatistik\nMin;;1\nMax;;4\nAnzahl;2;\n",
            2,
            ["statistics", "remarks"],
        ),
        ("Who;Amount\na;1.00\nb;1.00\nc;2.00\nAverage amount;1.33\nCount;3\n", 3, ["statistics"]),
        ("Wer;Ort;Betrag\na;U;1\nb;U;3\nMittelwert;;2\nc;K;4\n", 3, ["statistics"]),
        ("Wer;Betrag\na;1\nb;4\n2 Datensätze\n", 2, ["remarks"]),
        ("Wer;Punkte\nAnna;3\nBert;7\nMax;7\n", 3, []),
        ("Grade;Pupils\nGood;5\nPoor;9\nAverage;3\n", 3, ["kept_statistics"]),
        ("Name;Betrag\na;1\nb;2\n\nDirk;offen\nc;4\n", 4, ["mixed"]),
        ("Name;Betrag\na;1\nb;2\n\nService;offen\nc;4\n", 4, ["mixed"]),
        ("Name;Ort\nAnna;Ulm\nBert;Kiel\n\nCarl;Jena\nDora;Bonn\n", 4, []),
        (
            "Liste\nName;Betrag\na;1\n\nListe\nSeite 2\nName;Betrag\nc;4\n",
            2,
            ["above_header", "repeated_headers", "remarks"],
        ),
        ("Konto;Giro\nSaldo;5,00\n\nDatum;Text;Betrag\n13.01.2025;a;1,00\n", 1, ["above_header"]),
        ('Name;Betrag\na;1\n\nb;2\n"c\n\nd\ne";3\nf;4\n', 4, []),
        ("Kunde;Betrag;;Ort;Kosten\na;1;;Ulm;4\nb;2;;Kiel;5\nc;3;;;\n", 3, ["tables_beside"]),
        ("Name;Betrag;Name;Betrag\na;1;c;4\nb;2;d;5\n", 2, ["tables_beside"]),
        (";Name;Betrag;;Notiz\n;a;1;;x\n;b;2;;y\n", 2, []),
        ("Name;1;2;3\nx;5;9;7\ny;4;2;3\n", 2, []),
        ("Nr;Betrag\n-;-\n1;2,50\n", 1, ["units_row"]),
    ],
)
def test_records_are_told_from_rows_that_look_like_them(text, count, notes):
    _names, rows, found = loaded(text)
    assert (len(rows), found) == (count, notes)


def test_an_open_quote_swallows_no_row():
    _names, rows, notes = loaded('a,n\n"open,1\nx,2\ny,3\n')
    assert (rows, notes) == ([('"open', 1), ("x", 2), ("y", 3)], ["open_quote"])


def test_an_open_quote_leaves_the_sound_quotes_of_other_rows_alone():
    _names, rows, _notes = loaded('a,b,n\n"one\ntwo",x,1\n"open,"y, z",2\nw,w,3\n"three\nfour",v,4\n')
    assert rows == [("one\ntwo", "x", 1), ('"open', "y, z", 2), ("w", "w", 3), ("three\nfour", "v", 4)]


def test_an_amount_with_an_unquoted_thousands_comma_stays_whole():
    _names, rows, notes = loaded("Name,Quantity,Amount\nAnna,1,10.00\nBert,2,1,021.00\nDirk,9,500.00\n")
    assert ([row[1:] for row in rows], notes) == ([(1, 10), (2, 1021), (9, 500)], ["split_amount"])


@pytest.mark.parametrize(
    "title",
    [
        "Umsatzliste;Nord;vertraulich",
        "Muster GmbH;Stand: 01.02.2025;Seite 1",
        "Bericht;2025;EUR",
        "Export;01.02.2025;14:30\nAbteilung;Einkauf;intern\n",
        "a;b;c;d;e",
    ],
)
def test_a_title_as_wide_as_the_table_is_not_its_header(title):
    names, rows, notes = loaded(f"{title}\nKunde;Ort;Betrag\nAcme;Ulm;1,50\nBolt;Kiel;2,00\n")
    assert (names, len(rows), notes) == (["Kunde", "Ort", "Betrag"], 2, ["above_header"])


@pytest.mark.parametrize("first", ["Anna;offen;unklar", "Service;Offen;Entfällt", "Anna;-;n/a"])
def test_a_first_record_without_figures_is_not_the_header(first):
    names, rows, _notes = loaded(f"Name;Menge;Betrag\n{first}\nBolt;1;2,00\nCord;2;3,00\n")
    assert (names, len(rows)) == (["Name", "Menge", "Betrag"], 3)


@pytest.mark.parametrize(
    ("second", "names"),
    [
        ("Lieferant;Kosten\nc;4", ["Lieferant", "Kosten"]),
        ("Ausgaben;\n\nKunde;Betrag\nc;4", ["Kunde", "Betrag"]),
        ("Region;Filiale;Land;Umsatz\nNord;Kiel;DE;4", ["Region", "Filiale", "Land", "Umsatz"]),
        ("Vorname;Wohnort\nAnna;Ulm", ["Vorname", "Wohnort"]),
    ],
)
@pytest.mark.parametrize("count", [2, 450])
def test_a_table_below_another_is_a_table_of_its_own(tmp_path, second, names, count):
    (tmp_path / "file").write_text("Kunde;Betrag\n" + "a;1\n" * count + f"\n{second}\n")
    tables = load(str(tmp_path / "file"), "t.csv", str(tmp_path), {})
    assert [([column["name"] for column in table.columns], table.rows) for table in tables] == [
        (["Kunde", "Betrag"], count),
        (names, 1),
    ]


@pytest.mark.parametrize(
    "opening",
    ["Art;Menge", "a\nArt;Menge", "a\nb\nArt;Menge", "a\nb\nc\nd\nArt;Menge", "Sorte;Zahl", "a\nSorte;Zahl"],
)
def test_a_header_row_that_was_set_for_an_earlier_version_loses_no_record(opening):
    names, rows, _notes = loaded(
        f"{opening}\nx;1\ny;2\nz;3\n", layout=SheetLayout(3, labels=["Art", "Menge"])
    )
    assert (names, rows) == (opening.split("\n")[-1].split(";"), [("x", 1), ("y", 2), ("z", 3)])


def test_a_workbook_keeps_stored_values_and_joins_merged_headers():
    book, file = openpyxl.Workbook(), io.BytesIO()
    rows = [["Report"], [], ["Region", "Plan", None, "Actual"], [None, "Q1", "Q2", "Q1", "Q2"]]
    for row in [*rows, ["North", 1.125, 7, "1,5", date(2025, 1, 31)], ["South", 2, 12, 0.25]]:
        book.active.append(row)
    book.active["B5"].number_format = "0.0"
    book.active["C5"].number_format = "000"
    book.active.merge_cells("B3:C3")
    book.save(file)
    names, rows, _notes = loaded(file.getvalue(), "t.xlsx")
    assert names == ["Region", "Plan Q1", "Plan Q2", "Actual Q1", "Actual Q2"]
    assert rows == [
        ("North", D("1.125"), "007", D("1.5"), date(2025, 1, 31)),
        ("South", 2, "12", D("0.25"), None),
    ]


def test_a_workbooks_long_ids_keep_their_digits_and_a_residue_leaves_money_exact():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [
        ["Card", "Parcel", "Due"],
        [4111111111111111, 340434161094015902, 0.1 + 0.2 - 0.3],
        [7, 8, 2.25],
    ]:
        book.active.append(row)
    book.active["C2"].number_format = "0.00"
    book.save(file)
    _names, rows, notes = loaded(file.getvalue(), "t.xlsx")
    assert [(row[0], row[2]) for row in rows] == [("4111111111111111", D(0)), ("7", D("2.25"))]
    assert notes == ["long_ids", "rounded"]


def test_an_open_document_sheet_counts_with_its_stored_value():
    cells = [
        "<table-cell><p>Betrag</p></table-cell>",
        '<table-cell o:value="1234.567"><p>1.234,57 €</p></table-cell>',
    ]
    rows, file = "".join(f"<table-row>{cell}</table-row>" for cell in cells), io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("content.xml", f'<table xmlns:o="urn:o">{rows}</table>')
    assert loaded(file.getvalue(), "t.ods") == (["Betrag"], [(D("1234.567"),)], [])


RECORD = st.tuples(
    st.sampled_from(["Müller; Söhne", 'Zoll 5"', "zwei\nZeilen", "a,b", "=1+1", "Groß €"]),
    st.dates(date(1990, 1, 1), date(2060, 1, 1)),
    st.decimals(-(10**9), 10**9, places=2),
)


@settings(derandomize=True, deadline=None, max_examples=12)
@given(
    st.lists(RECORD, min_size=1, max_size=6),
    st.sampled_from(";,\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    st.booleans(),
    st.booleans(),
)
def test_records_come_back_however_they_were_saved(records, separator, encoding, german, titled):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator)
    writer.writerows([["Export"], []] * titled + [["Name", "Datum", "Betrag"]])
    for name, day, amount in records:
        printed = f"{amount:,}".translate(str.maketrans(".,", ",.") if german else {})
        writer.writerow([name, f"{day:%d.%m.%Y}" if german else day, printed])
    assert loaded(file.getvalue().encode(encoding))[:2] == (["Name", "Datum", "Betrag"], records)


@pytest.mark.parametrize("length", [3, 150])
@pytest.mark.parametrize(
    ("below", "counts"),
    [
        ("Artikel;Menge;Preis\nKabel;2;5,00\nLampe;1;9,00\n", [0, 2]),
        ("Lager\nArtikel;Ort;Preis\nKabel;Bonn;5,00\nLampe;Ulm;9,00\n", [0, 2]),
        ("Filiale;Fläche;Leitung\nNord;120;Meier\nSüd;80;Huber\n", [0, 2]),
        ("Cora;Bonn;Offen\nDora;Ulm;5,00\n", [2]),
        ("Cora;Bonn;\nDora;Ulm;5,00\n", [2]),
        ("Kunde;Ort;Betrag\nDora;Ulm;5,00\n", [1]),
    ],
)
def test_only_a_header_directly_below_records_begins_a_table(tmp_path, length, below, counts):
    records = "".join(f"Acme;Köln;{number},10\n" for number in range(length))
    (path := tmp_path / "file").write_text(f"Kunde;Ort;Betrag\n{records}{below}", encoding="utf-8")
    tables = load(str(path), "t.csv", str(tmp_path), {})
    assert [table.rows for table in tables] == [length + counts[0], *counts[1:]]
