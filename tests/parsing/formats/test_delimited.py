"""Delimited text as people save and paste it, and the tables that a document gets from it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsing.formats.delimited import rows_in
from tests.parsing.formats.drawing import rows

LINES = [
    "Name\tMenge\tBetrag",
    "Anna Berg\t2\t1234.50",
    "Bert\t10\t19.99",
    "Carla\t7\t45.10",
    "Dirk\t3\t0.50",
]


@pytest.mark.parametrize("gaps", [[1], [2], [4], [1, 2, 3, 4], [3, 3, 3]])
@pytest.mark.parametrize("separator", ["\t", ";"])
def test_empty_lines_do_not_end_a_pasted_table(read, gaps, separator):
    table = "\n".join("\n" * gaps.count(at) + line for at, line in enumerate(LINES)).replace("\t", separator)
    doc = read(f"Guten Tag,\nhier die Liste:\n\n{table}\n\nDanke; bis bald; Eva\n", "a.txt")
    assert [rows(table) for table in doc.tables] == [[line.replace("\t", "|") for line in LINES[1:]]]
    assert doc.text.endswith("\n\nDanke; bis bald; Eva")


@pytest.mark.parametrize(
    ("line", "row"), [('"Alte Post,7,30.50', '"Alte Post|7|30.50'), ("Bert,2,1,021.00", "Bert|2|1,021.00")]
)
def test_a_wrongly_written_row_keeps_its_values_in_their_columns(read, line, row):
    (table,) = read(f'Name,Quantity,Amount\nAnna,1,10.00\n{line}\n"Dirk, jun.",9,5.00\n', "a.csv").tables
    assert (rows(table), table.sure) == (["Anna|1|10.00", row, "Dirk, jun.|9|5.00"], False)


def test_labelled_lines_above_a_table_are_text(read):
    doc = read(
        "Status:;Fertig\nStand:;14.10.2021\n\nRegion;Filialen;Gewinn\nNord;2;1,50\nSüd;3;2,00\n", "a.csv"
    )
    assert [rows(table) for table in doc.tables] == [["Nord|2|1,50", "Süd|3|2,00"]]


def test_a_title_as_wide_as_the_table_is_text(read):
    doc = read("Umsatzliste;Nord;vertraulich\nKunde;Ort;Betrag\nAcme;Ulm;1,50\nBolt;Kiel;2,00\n", "a.csv")
    assert [rows(table) for table in doc.tables] == [["Acme|Ulm|1,50", "Bolt|Kiel|2,00"]]


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["Antonín Dvořák", "Łukasz Wałęski", "Jiří Křížek"], "cp1250"),
        (["Müller", "½ Zoll"], "cp1252"),
        (["12 m²", "Crème"], "cp1252"),
        (["£ 12", "Peña"], "cp1252"),
        (["Müller", "Groß"], "cp1252"),
        (["Bürostuhl à 12 €", "Straße"], "cp1252"),
    ],
)
def test_a_short_file_in_a_windows_code_page_keeps_its_letters(read, names, encoding):
    text = "Name;Menge;Betrag\n" + "".join(f"{name};2;10,00\n" for name in names)
    assert rows(read(text.encode(encoding), "a.csv").tables[0]) == [f"{name}|2|10,00" for name in names]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text('ab,"\n ', max_size=30))
def test_no_arrangement_of_quotes_loses_or_repeats_a_letter(text):
    cells = [cell for row in rows_in(text.splitlines(keepends=True), ",") for cell in row]
    assert list(filter(str.isalpha, "".join(cells))) == list(filter(str.isalpha, text))
