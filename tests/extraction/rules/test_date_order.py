"""Dates in lists whose days are all up to 12, and dates that are a spreadsheet's day numbers."""

import pytest
from openpyxl import Workbook

from benchmarks.scoring import parsed, plan_of, read_files, values_of
from parsing.values.convention import infer_convention

AUTUMN = ["09/03/2026", "09/10/2026", "10/02/2026", "10/07/2026", "11/04/2026"]
RENTS = [f"{day}/{month}/2026" for day in ("01", "05") for month in ("02", "03", "04")]
MARCH = ["03/02/2026", "03/05/2026", "03/11/2026"]


def read(path, request="All transactions"):
    table = read_files({"list": path}, plan_of(request))
    (document,) = table["documents"]
    codes = [note.split()[0] for note in document.get("notes", [])]
    return [row[0] for row in values_of(table, "list")], codes, document["check"]


def export(tmp_path, dates, header="Date;Description;Amount", amount="-41.20", text="Paper"):
    rows = [f"{day};{text} {at};{amount}" for at, day in enumerate(dates)]
    (path := tmp_path / "list.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("dates", "style", "first"),
    [
        (AUTUMN, {}, "2026-09-03"),
        (AUTUMN[::-1], {}, "2026-11-04"),
        (AUTUMN, {"text": "LA FITNESS"}, "2026-09-03"),
        (["03/09/2026", "10/09/2026", "02/10/2026", "07/10/2026"], {}, "2026-09-03"),
        (MARCH, {"amount": "-$41.20"}, "2026-03-02"),
        (MARCH, {"header": "Date (MM/DD/YYYY);Description;Amount"}, "2026-03-02"),
        (MARCH, {"header": "Date (DD/MM/YYYY);Description;Amount"}, "2026-02-03"),
        (MARCH[:2], {"amount": "-£41.20"}, "2026-02-03"),
        (MARCH[:2], {"amount": "-41,20"}, "2026-02-03"),
        (["01/02/2026", "01/03/2026", "01/04/2026"], {"amount": "-£41.20"}, "2026-02-01"),
        ([*MARCH, "03/13/2026"], {"amount": "-41,20 €"}, "2026-03-02"),
        (["03/03/2026", "04/04/2026"], {}, "2026-03-03"),
    ],
)
def test_the_file_shows_whether_the_day_or_the_month_comes_first(tmp_path, dates, style, first):
    days, notes, check = read(export(tmp_path, dates, **style))
    assert (days[0], notes, check) == (first, [], "read")


@pytest.mark.parametrize(
    ("dates", "style", "first", "note"),
    [
        (MARCH, {}, "2026-03-02", "month_first_guessed"),
        (MARCH[:1], {}, "2026-02-03", "day_first_guessed"),
        (MARCH, {"amount": "-41.20 EUR"}, "2026-02-03", "day_first_guessed"),
        (AUTUMN, {"amount": "-41.20 EUR"}, "2026-03-09", "day_first_guessed"),
        (RENTS, {"amount": "-41,20 €"}, "2026-02-01", "day_first_guessed"),
        (["03/02/2026", "03/13/2026", "14/03/2026"], {}, "2026-02-03", "day_first_guessed"),
    ],
)
def test_a_guess_is_named_and_the_file_is_to_review(tmp_path, dates, style, first, note):
    days, notes, check = read(export(tmp_path, dates, **style))
    assert (days[0], notes, check) == (first, [note], "review")


def test_a_guess_is_named_where_it_has_left_every_row_out(tmp_path):
    assert read(export(tmp_path, MARCH), "All transactions in May 2026") == (
        [],
        ["month_first_guessed"],
        "review",
    )


def test_one_clear_date_in_the_middle_of_a_long_list_settles_it(tmp_path):
    dates = [*MARCH * 300, "03/25/2026", *MARCH * 300]
    days, notes, _check = read(export(tmp_path, dates, amount="-41.20 EUR"))
    assert (days[0], notes) == ("2026-03-02", [])


@pytest.mark.parametrize("label", ["Date", "Buchungstag", "Posting date", "Belegdatum", "Paid on"])
def test_day_numbers_are_dates(tmp_path, label):
    book = Workbook()
    for row in [label, "Description", "Amount"], [46083, "Chairs", -41200], [46100.5, "Refund", 46000]:
        book.active.append(row)
    book.save(sheet := tmp_path / "list.xlsx")
    for path in sheet, export(tmp_path, ["46.083", "46100,5"], f"{label};Description;Amount"):
        assert read(path)[0] == ["2026-03-02", "2026-03-19"]


@pytest.mark.parametrize(
    "label", ["Year to date", "Due", "Amount due", "Postcode", "Update", "Tag", "Depends on"]
)
def test_other_numbers_of_five_digits_stay_numbers(tmp_path, label):
    (path := tmp_path / "list.csv").write_text(f"Name;{label}\nAcme;46083\nBorealis;46100\n")
    assert "| Acme | 46083 |" in parsed(path).text


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Betrag bei Fälligkeit", "45.000,00", "5.000,00"),
        ("Saldo am", "42.500", "45.300"),
        ("Amount after due date", "42500", "45000"),
        ("Sales_to_date", "45000", "46000"),
        ("Buchungstag", "30325", "40325"),
        ("Datum", "45.300,50", "46.000,00"),
        ("Datum", "45300", "1,250.00"),
    ],
)
def test_amounts_under_a_header_with_a_word_for_a_date_are_kept(tmp_path, header, first, second):
    (path := tmp_path / "list.csv").write_text(f"Name;{header}\nAcme;{first}\nBorealis;{second}\n")
    assert f"| Acme | {first} |" in parsed(path).text


@pytest.mark.parametrize(("due", "shown"), [("46113", "2026-04-01"), ("42000", "42000")])
def test_due_heads_dates_only_if_they_closely_follow_those_of_their_rows(tmp_path, due, shown):
    (path := tmp_path / "list.csv").write_text(f"Invoice;Date;Due\nR1;46083;{due}\nR2;46084;46114\n")
    assert f"| R1 | 2026-03-02 | {shown} |" in parsed(path).text


def test_dollars_do_not_put_the_month_first_in_another_language():
    text = "Factuur\nDatum: 03/04/2025\nHet bedrag van de factuur, een totaal met btw: USD 1,200.00"
    convention = infer_convention(text)
    assert (convention.day_first, convention.order_is_guess) == (True, True)
