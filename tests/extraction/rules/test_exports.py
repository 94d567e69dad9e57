"""Invented sheets and exports that hold more than plain rows: subtotals, statuses and words for the sign."""

import pytest

from benchmarks.scoring import plan_of, read_files


def read(tmp_path, text, request="All transactions", columns=()):
    (path := tmp_path / "list.csv").write_text(text, encoding="utf-8")
    table = read_files({"list": path}, plan_of(request, columns))
    amounts = [[*row["cells"].values()][-1]["value"] for row in table["rows"]]
    return amounts, [row["match"] for row in table["rows"]], table["documents"][0]


@pytest.mark.parametrize("word", ["Total", "Ergebnis"])
def test_the_subtotal_that_a_spreadsheet_inserts_is_no_row(tmp_path, word):
    text = f"Kunde;Beleg;Betrag\nAcme;A-1;100\nAcme;A-2;250\nAcme {word};;350\nBor;B-1;80\nBor {word};;80\n"
    amounts, _, document = read(tmp_path, text, "all entries", ["Kunde", "Beleg", "Betrag"])
    assert (amounts, document.get("notes")) == (["100", "250", "80"], None)


def test_a_product_may_be_called_total(tmp_path):
    text = "Product;Size;Amount\nShampoo;S;4\nColgate Total;;3\nColgate;M;2\nColgate Total;L;5\n"
    assert read(tmp_path, text, "all entries", ["Product", "Size", "Amount"])[0] == ["4", "3", "2", "5"]


@pytest.mark.parametrize(("total", "check"), [(271, "read"), (291, "review")])
def test_each_currency_may_have_its_own_total(tmp_path, total, check):
    text = "Datum;Text;Betrag;Währung\n02.03.2026;Hotel;240;CHF\n02.03.2026;Bahn;88;EUR\n"
    text += "04.03.2026;Taxi;31;CHF\n;Summe CHF;{};CHF\n;Summe EUR;88;EUR\n"
    assert read(tmp_path, text.format(total))[2]["check"] == check


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Ausgabe", "Einnahme", ["-900.00", "1500.00"]),
        ("Withdrawal.", "Deposit", ["-900.00", "1500.00"]),
        ("Ausgabe", "Ausgabe", ["900.00", "1500.00"]),
    ],
)
def test_words_for_both_ways_give_the_sign(tmp_path, first, second, expected):
    text = f"Datum;Text;Art;Betrag\n13.03.2026;Miete;{first};900,00\n14.03.2026;Kunde;{second};1.500,00\n"
    assert read(tmp_path, text)[0] == expected


def test_printed_signs_go_before_such_words(tmp_path):
    text = "Datum;Text;Art;Betrag\n13.03.2026;Storno;Gutschrift;-9,00\n14.03.2026;Bar;Auszahlung;-50,00\n"
    assert read(tmp_path, text)[0] == ["-9.00", "-50.00"]


def test_a_short_cash_book_is_no_receipt(tmp_path):
    text = "Datum;Beleg;Text;Einnahme;Ausgabe\n02.03.2026;1;Barverkauf;150;\n03.03.2026;2;Porto;;8,50\n"
    amounts, _, document = read(tmp_path, text + ";;Summe;150;8,50\n")
    assert (amounts, document.get("notes")) == (["150", "-8.50"], None)


@pytest.mark.parametrize(("header", "state"), [("State", "REVERTED"), ("Info", "Umsatz vorgemerkt")])
def test_a_transaction_that_moved_no_money_is_uncertain(tmp_path, header, state):
    text = (
        f"Date,Description,Amount,{header}\n2026-03-02,Hotel,-120.00,done\n2026-03-04,Taxi,-30.00,{state}\n"
    )
    _, matches, document = read(tmp_path, text)
    assert (matches, document["check"]) == (["yes", "uncertain"], "review")
    assert state in document["notes"][0]
