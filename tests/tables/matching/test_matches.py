"""Matches of saved tables and datasets, through REST."""

import csv
import io
from decimal import Decimal

import pytest

from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.models import Role as CollectionRole
from knowledge.sharing import grant, restrict
from tables.matching.engine.matcher import Matching
from tables.results.models import Grant
from tests.guards.traces import tables_holding
from tests.support.asking import invoice
from tests.support.factories import as_files, document_at, drain, make_collection, make_member
from tests.support.following import upload
from tests.support.web import signed_in

ITEMS = """Rechnungsnummer;Kreditor;Belegdatum;Offener Betrag;Währung
R-1001;Lindwerk GmbH;01.10.2026;100,00;EUR
R-1002;Orbit Tools Ltd;02.10.2026;250,00;EUR
R-1003;Wombatpeak KG;03.10.2026;80,00;EUR
R-1004;Kestrel Inc;04.10.2026;999,00;USD
"""
HEAD = "Buchungstag;Zahlungspartner;Verwendungszweck;Betrag;Währung\n"
BOOKINGS = [
    "05.10.2026;LINDWERK;Rg R1001;-100,00;EUR\n",
    "06.10.2026;ORBIT TOOLS;R 1002;-249,50;EUR\n",
    "07.10.2026;Inkasso Sued;=Fall 7;-85,00;EUR\n",
    "08.10.2026;Stadtwerke;Strom;-999,00;EUR\n",
]


def name(row):
    cells = {name: cell["value"] for name, cell in row["cells"].items()}
    return next(
        cells[c] for c in ("Rechnungsnummer", "Purpose", "Description", "Invoice number", "Nr") if c in cells
    )


class Matched:
    def __init__(self, api, kind, left, right):
        self.api, self.data = api, api("post", "matches/", 201, kind=kind, left=left, right=right)
        self.url = f"matches/{self.data['id']}/"
        drain()

    def result(self, **options):
        return self.api("get", f"{self.url}result/", **options)

    def groups(self, **options):
        result = self.result(**options)
        found = [
            (g["status"], *([name(row) for row in g[s]] for s in ("left", "right"))) for g in result["groups"]
        ]
        return found + [(side, name(row)) for side in ("left_only", "right_only") for row in result[side]]

    def key(self, wanted):
        result = self.result()
        rows = [row for group in result["groups"] for row in group["left"] + group["right"]]
        return next(
            row["key"] for row in rows + result["left_only"] + result["right_only"] if name(row) == wanted
        )

    def decide(self, left, right, status=201, **options):
        keys = {"left": [self.key(left)], "right": [self.key(right)]}
        return self.api("post", f"{self.url}decisions/", status, **keys, **options)


@pytest.fixture
def books(member):
    return make_collection(
        member, {"op/items.csv": ITEMS, "bank/a.csv": HEAD + "".join(BOOKINGS)}, name="books"
    )


@pytest.fixture
def match(api, books):
    return Matched(api, "payments", {"place": "books/op"}, {"place": "books/bank"})


def test_a_list_of_open_items_against_the_bank_is_accounted_for_in_each_currency(match):
    assert match.groups() == [
        ("differs", ["R-1002"], ["R 1002"]),
        ("matched", ["R-1001"], ["Rg R1001"]),
        ("left_only", "R-1003"),
        ("left_only", "R-1004"),
        ("right_only", "=Fall 7"),
        ("right_only", "Strom"),
    ]
    result = match.result()
    assert result["groups"][0]["differences"] == [
        {"column": "Offener Betrag", "left": "250.00", "right": "249.50"}
    ]
    assert {(each["side"], each["currency"]): Decimal(each["total"]) for each in result["sums"]} == {
        ("left", "EUR"): 430,
        ("right", "EUR"): Decimal("-1433.50"),
        ("left", "USD"): 999,
        ("right", "USD"): 0,
    }


def test_the_rule_is_worded_and_can_be_edited(match, api):
    api("patch", match.url, rule={"limits": {"amount": {"amount": "1", "percent": "0.5"}}})
    assert ("matched", ["R-1002"], ["R 1002"]) in match.groups()
    assert "Amounts and prices may differ by at most 1 and 0.5 %." in match.result()["rule_in_words"]
    for wrong in ({"left": {"amount": "Kreditor"}}, {"left": {"amount": "None"}}, {"limits": {"days": -1}}):
        api("patch", match.url, 400, rule=wrong)


def test_decisions_outlast_a_longer_export_a_correction_and_a_new_column(match, api, books):
    match.decide("R-1003", "=Fall 7")
    split = match.decide("R-1001", "Rg R1001", together=False)
    assert "currencies" in str(match.decide("R-1004", "Strom", 400))
    upload(books, {"bank/a.csv": HEAD + "01.10.2026;Bank;Entgelt;-3,00;EUR\n" + "".join(BOOKINGS)})
    drain()
    bank = f"tables/{match.data['right_table']}/"
    api("post", f"{bank}edits/correct/", 204, row=match.key("=Fall 7"), column="Amount", value="-80.00")
    api("post", f"{bank}columns/", 201, name="Währung", type="text")
    drain()
    assert {("left_only", "R-1001"), ("right_only", "Entgelt")} <= {g for g in match.groups() if len(g) == 2}
    assert ("matched", ["R-1003"], ["=Fall 7"]) in match.groups()
    api("delete", f"{match.url}decisions/{split['id']}/", 204)
    assert ("matched", ["R-1001"], ["Rg R1001"]) in match.groups()


def test_only_a_change_of_values_has_all_rows_matched_again(match, api, monkeypatch):
    def counted(*arguments):
        runs.append(arguments)
        return Matching(*arguments)

    runs, bank, key = [], f"tables/{match.data['right_table']}/", match.key("R 1002")
    monkeypatch.setattr("tables.matching.result.Matching", counted)
    match.decide("R-1003", "=Fall 7")
    match.decide("R-1001", "Rg R1001", together=False)
    api("post", f"{bank}edits/confirm/", 204, row=key)
    assert (("differs", ["R-1002"], ["R 1002"]) in match.groups(), len(runs)) == (True, 0)
    api("post", f"{bank}edits/correct/", 204, row=key, column="Amount", value="-250.00")
    assert (("matched", ["R-1002"], ["R 1002"]) in match.groups(), len(runs)) == (True, 1)


def test_a_decision_whose_row_has_changed_is_reported(match, books):
    match.decide("R-1003", "=Fall 7")
    upload(books, {"bank/a.csv": HEAD + "".join(BOOKINGS).replace("-85", "-86")})
    drain()
    assert any("1 decision no longer applies" in remark for remark in match.result()["remarks"])


def test_overlapping_exports_count_once_and_two_accounts_twice(match, books):
    upload(books, {"bank/b.csv": HEAD + "".join(BOOKINGS[1:]) + "09.10.2026;Bank;Entgelt;-3,00;EUR\n"})
    drain()
    assert match.result()["sums"][1]["total"] == "-1436.50"
    upload(books, {"bank/c.csv": HEAD + BOOKINGS[0] + "06.10.2026;Bank;Zinsen;-1,00;EUR\n"})
    drain()
    assert any("Paid twice: 100.00" in group["reason"] for group in match.result()["groups"])


def test_each_viewer_matches_their_own_rows_and_needs_both_tables(match, api, books, member):
    upload(books, {"bank/secret.csv": HEAD + "20.10.2026;Numbatcreek;Numbatcreek;-80,00;EUR\n"})
    drain()
    match.decide("R-1003", "Numbatcreek")
    other = make_member(member.tenant)
    grant(actor=None, target=books, holder=other, role=CollectionRole.READER)
    secret = document_at(books, "bank/secret.csv")
    restrict(actor=None, target=secret)
    grant(actor=None, target=secret, holder=member, role=CollectionRole.READER)
    Grant.objects.create(table_id=match.data["left_table"], member=other, role="reader")
    match.result(by=other, status=404)
    Grant.objects.create(table_id=match.data["right_table"], member=other, role="editor")
    assert ("matched", ["R-1003"], ["Numbatcreek"]) in match.groups()
    theirs = match.result(by=other)
    assert ("left_only", "R-1003") in match.groups(by=other)
    assert "umbatcreek" not in str(theirs)
    assert theirs["sums"][1]["total"] == "-1433.50"
    assert not any("decision" in remark for remark in theirs["remarks"])
    match.decide("R-1001", "Rg R1001", 403, by=other)
    assert "matching_decidedrow" in tables_holding("umbatcreek")
    delete_document(actor=None, document=secret)
    assert tables_holding("umbatcreek") == []


def test_one_person_cannot_take_rows_from_anothers_match_unnoticed(match, books, member):
    other = make_member(member.tenant)
    grant(actor=None, target=books, holder=other, role=CollectionRole.READER)
    for side in ("left_table", "right_table"):
        Grant.objects.create(table_id=match.data[side], member=other, role="reviewer")
    match.decide("R-1003", "=Fall 7")
    assert member.user.email in str(match.decide("R-1003", "Strom", 409, by=other))


def test_in_the_export_each_side_adds_up_and_text_stays_text(match, member):
    response = signed_in(member).get(f"/api/{match.url}export/csv/")
    lines = list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
    assert len(lines) == 8
    assert sum(Decimal(line["Bank transactions: counts for"] or 0) for line in lines) == Decimal("-1433.50")
    assert "'=Fall 7" in [line["Bank transactions: Purpose"] for line in lines]


def test_two_datasets_match_by_picked_columns_for_their_author_alone(api, member):
    files = {"stock.csv": "Nr,Count\n007,5\nA-2,6\nA-3,1\n", "counted.csv": "Nr,Found\n7,5\na 2,4\nB-9,2\n"}
    data = make_collection(member, files, name="data", datasets=True)
    match = Matched(api, "columns", {"dataset": "data/stock"}, {"dataset": "data/counted"})
    assert "Choose the columns" in str(match.result(status=400))
    api("patch", match.url, rule={"keys": [["Nr", "Nr"]], "compare": [["Count", "Found"]]})
    assert match.groups() == [
        ("differs", ["A-2"], ["a 2"]),
        ("matched", ["007"], ["7"]),
        ("left_only", "A-3"),
        ("right_only", "B-9"),
    ]
    match.decide("A-3", "B-9")
    assert ("differs", ["A-3"], ["B-9"]) in match.groups()
    other = make_member(member.tenant)
    grant(actor=None, target=data, holder=other, role=CollectionRole.READER)
    match.result(by=other, status=404)


def test_a_table_of_lines_is_refused_for_payments_with_the_cause(api, quarter):
    lines = api("post", "table-templates/invoice-lines/tables/", 201, places=["q4/rechnungen"])
    match = Matched(api, "payments", {"table": lines["id"]}, {"place": "q4/bank"})
    assert "Use the template “Invoices”" in str(match.result(status=400))


def test_the_amount_due_comes_from_the_invoice_where_the_table_has_only_its_total(api, quarter):
    invoices = api("post", "table-templates/invoices/tables/", 201, places=["q4/rechnungen"])
    result = Matched(api, "payments", {"table": invoices["id"]}, {"place": "q4"}).result()
    assert {name(row): row["counts_for"] for row in result["left_only"]} == {
        "88213": "647.20",
        "S-344": "7616.00",
    }


def test_a_list_among_invoices_is_named_and_never_taken_for_one_invoice(api, member):
    files = {"in/items.csv": ITEMS, "in/one.md": invoice("Desk"), "bank/a.csv": HEAD + "".join(BOOKINGS)}
    make_collection(member, files, name="mixed")
    match = Matched(api, "payments", {"place": "mixed/in"}, {"place": "mixed/bank"})
    result = match.result()
    assert (len(result["left_only"]), result["groups"]) == (1, [])
    assert "need a look" in result["remarks"][0]
    documents = api("get", f"tables/{match.data['left_table']}/rows/")["documents"]
    assert ["list of 4 invoices" in str(each) for each in documents if each["check"] == "review"] == [True]


def test_a_side_that_is_not_imported_yet_is_refused_until_it_is(api, member, books):
    import_files(actor=member, collection=books, files=as_files({"new/items.csv": ITEMS + "\n"}))
    sides = {"place": "books/new"}, {"place": "books/bank"}
    api("post", "matches/", 409, kind="payments", left=sides[0], right=sides[1])
    drain()
    assert ("matched", ["R-1001"], ["Rg R1001"]) in Matched(api, "payments", *sides).groups()


@pytest.mark.parametrize("amount", ["", "n/a"])
def test_a_booking_without_an_amount_stays_in_the_result_and_is_named(api, member, amount):
    bank = HEAD + "".join(BOOKINGS).replace("-249,50", amount)
    make_collection(member, {"op/items.csv": ITEMS, "bank/a.csv": bank}, name="gaps")
    match = Matched(api, "payments", {"place": "gaps/op"}, {"place": "gaps/bank"})
    assert ("differs", ["R-1002"], ["R 1002"]) in match.groups()
    assert any("in no sum: 1" in remark for remark in match.result()["remarks"])
