import pytest

from ops.demo.samples import LAYOUT_NAMES, generate_invoice
from tests.parsing.formats.drawing import page, pdf, rows, together
from tests.support.printed_tables import Printer, found_rows

STOPS = (50, 90, -380, -460, -540)
HEADER = "*Pos|Bezeichnung|Menge|Preis|Betrag"


@pytest.mark.parametrize("seed", range(1000, 1080))
def test_a_random_layout_gives_every_row_once_or_says_that_it_is_unsure(read, seed):
    printer = Printer(seed)
    doc = read(printer.pdf())
    right = found_rows(doc, printer) == [item.expected for item in printer.items]
    assert right or (len(printer.items) == 1 and not doc.tables[0].sure), printer.describe()
    assert len(doc.tables) == 1


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
def test_a_sample_invoice_over_several_pages_is_one_table(read, layout):
    sample = generate_invoice(lines=137, layout=layout, seed=137)
    doc = read(sample.data)
    found = max(doc.tables, key=lambda table: len(table.rows)).data_rows
    assert len(found) == 137
    for row, known in zip(found, sample.rows, strict=True):
        assert any(known["description"] in cell.text for cell in row.cells)


def test_two_identical_lines_stay_two_rows_even_at_the_top_of_two_pages(read):
    line = "|Kabel|1|5,00|5,00"
    doc = read(pdf(page(STOPS, HEADER, line, line, top=800), *[page(STOPS, line, "|rot", line, top=800)] * 2))
    assert rows(doc.tables[0]) == [line, line, *["|Kabel rot|1|5,00|5,00", line] * 2]


def test_a_sub_line_after_a_page_break_joins_its_row_and_keeps_its_page(read):
    footer = page([280], "Seite 1 von 2", top=40)
    first = page(STOPS, HEADER, "1|Kabel|2|5,00|10,00", "2|Monitor|1|90,00|90,00", "|Übertrag|||100,00")
    second = page(
        STOPS, HEADER, "|Übertrag|||100,00", "|mit Halterung", "3|Maus|1|8,00|8,00", "|Summe|||108,00"
    )
    doc = read(pdf(together(first, footer), second))
    [table] = doc.tables
    assert [row.kind for row in table.rows] == [
        "header",
        "data",
        "data",
        "carry",
        "header",
        "carry",
        "data",
        "total",
    ]
    assert table.data_rows[1].cells[1].text == "Monitor mit Halterung"
    assert [word.page for word in doc.words if doc.text[word.start : word.end] == "Halterung"] == [2]
    assert [block.table for block in doc.blocks if block.kind == "table"] == [0, 0]


def test_a_row_may_have_its_name_on_one_page_and_its_figures_on_the_next(read):
    first = page(STOPS, HEADER, "10|Pumpe", "||2|5,00|10,00", "20|Dichtung")
    second = page(STOPS, HEADER, "||3|1,00|3,00", "30|Lager", "||1|8,00|8,00")
    assert rows(read(pdf(first, second)).tables[0]) == [
        "10|Pumpe|2|5,00|10,00", "20|Dichtung|3|1,00|3,00", "30|Lager|1|8,00|8,00"
    ]  # fmt: skip


def test_a_header_that_the_page_break_parts_from_its_rows_still_heads_them(read):
    doc = read(pdf(page(STOPS, HEADER, top=90), page(STOPS, "1|Kabel|2|5,00|10,00", "2|Maus|1|8,00|8,00")))
    [table] = doc.tables
    assert (table.header[1], rows(table)) == ("Bezeichnung", ["1|Kabel|2|5,00|10,00", "2|Maus|1|8,00|8,00"])


def test_a_table_goes_on_under_mirrored_margins(read):
    moved = [stop + (25 if stop > 0 else -25) for stop in STOPS]
    doc = read(pdf(page(STOPS, HEADER, "1|Kabel|2|5,00|10,00"), page(moved, "2|Maus|1|8,00|8,00")))
    assert rows(doc.tables[0]) == ["1|Kabel|2|5,00|10,00", "2|Maus|1|8,00|8,00"]


def test_products_named_like_totals_are_rows(read):
    items = ["|Total Care|1|5,00|5,00", "|Total Care|1|5,00|5,00", "|Transport|1|10,00|10,00"]
    [table] = read(pdf(page(STOPS, HEADER, *items, "|Summe|||20,00", "|Versand|||4,00"))).tables
    assert rows(table) == items
    assert rows(table, "total") == ["|Summe|||20,00", "|Versand|||4,00"]


def test_group_headings_and_their_sums_are_no_rows(read):
    lines = [
        "*1|Erdarbeiten|||30,00",
        "1.1|Aushub|2|5,00|10,00",
        "1.2|Abfuhr|4|5,00|20,00",
        "*2|Pflaster",
        "2.1|Stein|1|7,00|7,00",
    ]
    [table] = read(pdf(page(STOPS, HEADER, *lines))).tables
    assert [row.kind for row in table.rows] == ["header", "total", "data", "data", "section", "data"]


def test_an_amount_in_a_sub_line_stays_out_of_the_amount_column(read):
    lines = ["|Tablet|1|399,00|399,00", "~|inkl. Abgabe|1||4,24", "|Hülle|1|9,00|9,00"]
    assert (
        rows(read(pdf(page(STOPS, HEADER, *lines))).tables[0])[0]
        == "|Tablet inkl. Abgabe 1 4,24|1|399,00|399,00"
    )


def test_a_discount_printed_like_an_item_stays_a_row(read):
    lines = ["|Kabel|2|5,00|10,00", "|Aktionsrabatt|||-1,00", "|Maus|1|8,00|8,00"]
    assert rows(read(pdf(page(STOPS, HEADER, *lines))).tables[0]) == lines


def test_an_amount_with_spaces_between_thousands_is_one_figure(read):
    lines = ["|Vis|1|1,00 EUR|1,00 EUR", "|Grue|1|14 700,00 EUR|1 114 700,00 EUR"]
    assert rows(read(pdf(page((50, 90, -330, -440, -560), HEADER, *lines))).tables[0]) == lines


def test_debits_and_credits_on_neighbouring_lines_are_two_rows(read):
    lines = ["02.01.2025|Miete|850,00|", "|Gehalt||2.100,00", "|Entgelt|4,90|", "05.01.2025|Übertrag|20,00|"]
    [table] = read(pdf(page((50, 130, -440, -540), "*Datum|Vorgang|Soll|Haben", *lines))).tables
    assert rows(table) == lines


def test_fields_stacked_in_two_tiers_get_a_column_each(read):
    upper = page(
        (50, 110, 220), "*Item|Material|Description", "", "10|M-4711|Pump housing", "", "20|M-815|Gasket set"
    )
    lower = page(
        (110, 220, -540), "", "*Quantity|Price|Value", "", "5 PC|120.00|600.00", "", "10 PC|3.50|35.00"
    )
    [table] = read(pdf(together(upper, lower))).tables
    assert table.header == ["Item", "Material", "Description", "Quantity", "Price", "Value"]
    assert rows(table)[1] == "20|M-815|Gasket set|10 PC|3.50|35.00"


def test_two_tables_on_a_page_keep_their_own_columns(read):
    tax = page((50, -250, -330), "*Steuersatz|Netto|Steuer", "19 %|10,00|1,90", "7 %|8,00|0,56", top=700)
    doc = read(pdf(together(page(STOPS, HEADER, "1|Kabel|2|5,00|10,00", "2|Buch|1|8,00|8,00"), tax)))
    assert [(len(table.header), len(table.data_rows)) for table in doc.tables] == [(5, 2), (3, 2)]


def test_a_table_needs_no_header_and_no_figures(read):
    bare = read(pdf(page((50, 90, -540), "2 x|Pizza|17,00", "1 x|Salat|6,50", "|Summe|23,50"))).tables[0]
    assert (bare.header, rows(bare)) == (["", "", ""], ["2 x|Pizza|17,00", "1 x|Salat|6,50"])
    lines = ["Pumpe|Ersatzteil|offen", "Lager|Verschleiß|geliefert"]
    assert rows(read(pdf(page((50, 200, 350), "*Artikel|Kategorie|Status", *lines))).tables[0]) == lines


def test_labels_above_their_values_are_a_small_table(read):
    [table] = read(
        pdf(page((50, 200, 350), "Rechnungsnummer|Kundennummer|Datum", "R-17|4711|01.04.2025"))
    ).tables
    assert (table.header[2], rows(table)) == ("Datum", ["R-17|4711|01.04.2025"])


def test_small_print_in_the_margin_stays_out_of_the_table(read):
    items = [f"{number}|Kabel lang|2|5,00|10,00" for number in range(1, 9)]
    margin = page([15], *[f"~Filiale {name}" for name in "ABCDEFGH"], top=656)
    doc = read(pdf(together(page((100, 130, -380, -460, -540), HEADER, *items, top=660), margin)))
    assert rows(doc.tables[0]) == items
    assert "Filiale A\nFiliale B" in doc.text


def test_rows_after_a_wide_gap_are_still_rows(read):
    lines = ["|Entwurf|2|5,00|10,00", *[""] * 5, "|siehe Anlage", *[""] * 3, "|Bau|1|8,00|8,00"]
    [table] = read(pdf(page(STOPS, HEADER, *lines))).tables
    assert [row.cells[4].text for row in table.data_rows] == ["10,00", "8,00"]


def test_cells_no_more_than_a_space_apart_are_told_by_the_missing_space(read):
    lines = ["R1|Pose et réglage|1,00|1 250,00|1 250,00", "R2|Pose et réglage|2,00|1 100,00|2 200,00"]
    intro = page(
        [50], "Nous vous prions de trouver ci-dessous le détail de nos prestations de ce mois", top=800
    )
    table = page((50, 68, 143, 167, 210), "Réf|Désignation|Qté|P.U. HT|Total HT", *lines)
    assert rows(read(pdf(together(intro, table))).tables[0]) == lines


def test_a_long_article_number_that_touches_the_description_ends_no_row(read):
    lines = ["1||Ordner|9,90", "|4012345001235|mit Rücken", "||und Register"]
    [table] = read(pdf(page((50, 80, 155, -540), "*Pos|Artikelnr.|Bezeichnung|Betrag", *lines))).tables
    assert rows(table) == ["1|4012345001235|Ordner mit Rücken und Register|9,90"]


def test_a_quantity_stays_with_the_unit_that_its_label_stands_over(read):
    header = page((50, 310, -540), "*Description|Quantity|Amount")
    [table] = read(pdf(together(header, page((50, -300, 308, -540), "", "Oil|10|Litres|198.00")))).tables
    assert (table.header, rows(table)) == (["Description", "Quantity", "Amount"], ["Oil|10 Litres|198.00"])


def test_a_table_with_stray_amounts_is_unsure(read):
    lines = ["1|Kabel|2|5,00|10,00", "2|Maus|1|8,00|8,00", "", "3|Buch|1|2,00|2,00"]
    stray = page((20, 250), "", "", "", "Pfand|3,00")
    assert read(pdf(page(STOPS, HEADER, *lines))).tables[0].sure
    assert not read(pdf(together(page(STOPS, HEADER, *lines), stray))).tables[0].sure


@pytest.mark.parametrize(
    "drawing",
    [
        page(
            (50, 320),
            "*Bill to|Ship to",
            "Jane Roe|Jane Roe",
            "12 Elm St|99 Oak Ave",
            "Dayton, OH 45402|Akron, OH 44301",
        ),
        page((50, 200), "Währung:|EUR", "Datum:|05.03.2018", "Nummer:|549910", "Name:|Beispiel GmbH"),
        page((50, 320), "*ALPHA INC.|BETA LLC", "By: ________|By: ________", "Name:|Name:", "Title:|Title:"),
        page((50, 90, -540), "1.1|Definitions|3", "1.2|Term|4", "1.10|Notices|9", "2.10|Fees|12"),
        page(
            (50, 80),
            "(a)|the supplier delivers;",
            "(b)|the buyer pays within 30 days;",
            "(c)|both keep silent.",
        ),
        page((380, -540), "Summe netto|100,00", "MwSt. 19 %|19,00", "Gesamtbetrag|119,00"),
    ],
    ids=["addresses", "fields", "signatures", "contents", "list", "totals"],
)
def test_what_only_lines_up_is_no_table(read, drawing):
    assert read(pdf(drawing)).tables == []
