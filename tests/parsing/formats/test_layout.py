import random

import pytest

from parsing.builder import Builder
from parsing.layout.geometry import Rule, Sheet, Token
from parsing.layout.page_writer import write_sheets
from tests.parsing.formats.conftest import check_spans

HEADER = ["Pos", "Bezeichnung", "Menge", "Preis", "Betrag", "Datum", "Unit price"]
TEXTS = [
    "Kabel rot",
    "Summe",
    "Übertrag",
    "Rabatt",
    "inkl. Pfand",
    "Seite 1 von 2",
    "€",
    "%",
    "-----",
    "|",
    "Name:",
]
FIGURES = ["1", "2", "1.1", "5,00", "10,00", "1.200,00 €", "19 %", "01.02.2025", "█"]


def scattered(pick, number, stops):
    """Lines that look a little like a table's, with much left to chance."""
    tokens, rules, y = [], [], pick.choice([20, 100, 700])
    for _ in range(pick.randint(0, 16)):
        heading, size, share = (
            pick.random() < 0.2,
            pick.choice([8, 10, 10, 10, 14]),
            pick.choice([0.2, 0.6, 1]),
        )
        x = 0
        for column, stop in enumerate(stops):
            texts = HEADER if heading else TEXTS if (column == 1) == (pick.random() < 0.85) else FIGURES
            x = max(x, stop + pick.choice([0, 0, 0, 0, 8, -30]))
            for word in pick.choice(texts).split() if pick.random() < share or heading else ():
                right = x + len(word) * size / 2
                tokens.append(Token(word, x, y, right, y + size, heading, number, (0.1, 0.1, 0.2, 0.2)))
                x = right + size / 4
        if pick.random() < 0.2:
            rules.append(Rule(30, y + size + 1, 560, y + size + 1))
        y += pick.choice([6, 12, 12, 12, 18, 50])
    return Sheet(number, 595, 842, tokens, rules)


def lay_out(seed):
    pick = random.Random(seed)
    stops = pick.sample([[40, 500], [40, 120, 500], [40, 120, 300, 400, 500]], 1)[0]
    sheets = [scattered(pick, number, stops) for number in (1, 2, 3)]
    printed = [token.text for sheet in sheets for token in sheet.tokens]
    builder = Builder("test")
    write_sheets(sheets, builder)
    return builder.finish(), printed


@pytest.mark.parametrize("start", range(0, 400, 100))
def test_words_from_any_source_and_in_any_disorder_are_all_kept(start):
    for seed in range(start, start + 100):
        doc, printed = lay_out(seed)
        check_spans(doc)
        missing = {
            word for word in printed if word[0].isalnum() and doc.text.count(word) < printed.count(word)
        }
        assert not missing, seed


def test_a_line_of_a_thousand_labels_heads_no_table_and_keeps_its_words(read):
    rows = [["Pos", "Amount", *["Unit"] * 1000], ["1", "10,00"], ["2", "5,00"], ["3", "7,00"]]
    doc = read("\n".join("".join(cell.ljust(12) for cell in row) for row in rows), "wide.txt")
    assert all(len(table.header) <= 2 for table in doc.tables)
    assert doc.text.count("Unit") == 1000
