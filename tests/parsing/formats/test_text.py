import pickle
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from host.errors import HostError
from ops import read_command
from parsing.errors import Unreadable
from parsing.layout import tables
from parsing.markdown_view import as_markdown
from parsing.serialization import pack, unpack
from parsing.unicode import mend_lines, normalise
from tests.parsing.formats.drawing import rows
from tests.support.printed_tables import Printer

LETTER = "Grüße aus Köln,\ndie Maße ändern sich für Sie."
TYPED = """Rechnung 17

Pos  Bezeichnung      Menge    Betrag
-------------------------------------
1    Kabel                2     10,00
     rot, 2 m
2    Monitor 27 Zoll      1  1.190,00
     Summe                   1.200,00

Vielen Dank.
"""


@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp850", "mac-roman"],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_in_any_ordinary_encoding(read, encoding, line_end):
    assert read(LETTER.replace("\n", line_end).encode(encoding), "letter").text == LETTER


def test_ligatures_decomposed_letters_and_nul_bytes_are_normalised(read):
    text = unicodedata.normalize("NFD", "Büro") + " Auﬂage\0 5\u00a0m² ½ \x1b[32mVer\u00adtrag\x1b[0m"
    assert read(text, "a.txt").text == "Büro Auflage 5 m² ½ Vertrag"


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("Kündigungs-\nfrist", "Kündigungsfrist"),
        ("Liefer-\nund Leistung", "Liefer- und Leistung"),
        ("a long term or long-\nterm lease", "a long term or long-term lease"),
        ("non-\nexclusive", "non-exclusive"),
        ("Rabatt 5,00-\nSumme", "Rabatt 5,00-\nSumme"),
    ],
)
def test_a_hyphen_at_a_lines_end_goes_only_where_it_breaks_a_word(text, mended):
    assert mend_lines(text) == mended


def test_a_table_aligned_with_spaces_is_found(read):
    doc = read(TYPED, "invoice.txt")
    assert rows(doc.tables[0]) == ["1|Kabel rot, 2 m|2|10,00", "2|Monitor 27 Zoll|1|1.190,00"]
    assert doc.text.startswith("Rechnung 17\n\n| Pos |")
    assert doc.text.endswith("| 1.200,00 |\n\nVielen Dank.")


@pytest.mark.parametrize(
    "text",
    [
        "Artikel\tMenge\tBetrag\nEin langes Kabel\t2\t10,00\nMaus\t1\t8,00",
        "+---------+-------+--------+\n| Artikel | Menge | Betrag |\n+---------+-------+--------+\n"
        "| Kabel   |     2 |  10,00 |\n| Maus    |     1 |   8,00 |\n+---------+-------+--------+",
    ],
    ids=["tabs", "bars"],
)
def test_tabs_and_bars_make_tables_too(read, text):
    assert rows(read(text, "a.txt").tables[0])[1] == "Maus|1|8,00"


def test_lines_that_merely_have_gaps_stay_as_they_are(read):
    text = "8019 FRESH MILK 1L  13.58\nBEER  13.70\nBREAD ROLL  2.00\nTOTAL SALES  29.28\nCASH  30.00"
    assert read(text, "receipt.txt").text == text


def test_a_markdown_table_is_read_although_its_divider_lacks_a_column(read):
    doc = read("| Item | Count | Amount |\n|---|---|\n| Desk | 2 | 5.00 |\n", "a.md")
    assert rows(doc.tables[0]) == ["Desk|2|5.00"]


def test_markdown_gives_headings_with_levels_and_tables(read):
    doc = read(
        "Title\n=====\n\n## § 1 **Scope** ##\ntext\n```\n# no heading\n```\n"
        "Item | Qty | Amount\n---|--:|--:\nA \\| B | 2 | 5.00\nC | 1 | 1.00\n**Total** | | 6.00\n",
        "notes.md",
    )
    headings = [
        (doc.text[block.start : block.end], block.level) for block in doc.blocks if block.kind == "heading"
    ]
    assert headings == [("Title", 1), ("§ 1 Scope", 2)]
    assert (rows(doc.tables[0]), rows(doc.tables[0], "total")) == (
        ["A | B|2|5.00", "C|1|1.00"],
        ["Total||6.00"],
    )
    assert read(as_markdown(doc), "again.md") == doc


@settings(
    derandomize=True,
    max_examples=150,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(
        st.sampled_from(
            [*"|#-=`\t\n\n\nßé", "  ", "   ", "---", "Menge", "Betrag", "Summe", "1", "5,00", "€", "ab-"]
        ),
        max_size=80,
    ),
    st.sampled_from(["a.md", "a.txt"]),
)
def test_any_text_gives_right_spans_and_loses_no_letter_or_digit(read, pieces, name):
    text = "Anfang des Textes, in dem alles stehen kann\n" + "".join(pieces)
    doc = read(text, name)
    assert sorted(filter(str.isalnum, doc.text)) == sorted(filter(str.isalnum, normalise(text)))


def test_an_xml_invoice_keeps_its_xml_and_shows_every_value(read):
    xml = (
        '<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"><ID>R-1</ID><InvoiceLine>'
        '<InvoicedQuantity unitCode="H87">2</InvoicedQuantity>'
        "<Item><Name>Bürostuhl</Name></Item></InvoiceLine></Invoice>"
    )
    doc = read(f'<?xml version="1.0" encoding="ISO-8859-1"?>{xml}'.encode("latin-1"), "upload")
    assert doc.invoice_xml == xml
    assert doc.text == "Invoice\n\nID: R-1\n\nInvoice Line\n\nInvoiced Quantity: 2 H87\nItem, Name: Bürostuhl"
    with pytest.raises(Unreadable, match="damaged"):
        read(xml[:-20], "invoice.xml")


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b" \n\n", "empty"),
        (b"\x7fELF\x02\x01\x01" + bytes(range(32)) * 9, "unsupported"),
        (b"%!PS a", "unsupported"),
    ],
)
def test_other_files_are_refused_with_a_reason_that_survives_pickling(read, content, code):
    with pytest.raises(Unreadable) as refusal:
        read(content, "a.bin")
    assert pickle.loads(pickle.dumps(refusal.value)).code == code


def test_packing_keeps_the_document_and_can_leave_out_the_words(read):
    doc = read(Printer(3, count=70).pdf())
    assert unpack(pack(doc)) == doc
    light = unpack(pack(doc), words=False)
    assert (light.tables, len(light.words)) == (doc.tables, 0)
    with pytest.raises(ValueError, match="not a packed document"):
        unpack(b"something else")


def test_the_read_command_prints_markdown_or_the_reason(tmp_path, capsys):
    path = tmp_path / "invoice.txt"
    path.write_text(TYPED, encoding="utf-8")
    read_command.read([str(path)])
    assert (
        "| Pos | Bezeichnung | Menge | Betrag |\n| --- | --- | --- | --- |\n| 1 |" in capsys.readouterr().out
    )
    path.write_text("")
    with pytest.raises(HostError, match="empty"):
        read_command.read([str(path)])
    with pytest.raises(HostError, match="There is no file"):
        read_command.read([str(tmp_path / "missing.pdf")])


def test_a_long_run_of_like_lines_is_not_read_anew_from_each_and_hides_no_table(read, monkeypatch):
    starts, grow = [], tables.grow
    monkeypatch.setattr(tables, "grow", lambda *args, **more: starts.append(args[1]) or grow(*args, **more))
    monkeypatch.setattr(tables.Failures, "PAGE_LINES", 10)
    doc = read("Pos            Description2025\n\n" * 100 + TYPED, "log.txt")
    assert len(set(starts)) < 40
    assert (doc.text.count("Description2025"), rows(doc.tables[-1])[0]) == (100, "1|Kabel rot, 2 m|2|10,00")
