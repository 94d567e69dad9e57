"""Records of any kind: how their tables are found, and where each requested column comes from."""

import pytest

from benchmarks.scoring import plan_of, read_files
from extraction.checks.verdict import verdict_of
from extraction.kinds import kind_of
from extraction.planning.rule_planner import plan_request
from extraction.rules.own_columns import own_columns
from extraction.rules.reader import read_document
from tests.extraction.rules.documents import ask, codes, document, invoice, rows

STAFF = ["Name;Abteilung;Eintritt;Gehalt", "Roth;Vertrieb;01.04.2019;4.200,00", "Lang;IT;15.02.2021;3.900,00"]


def test_short_forms_and_longer_headers_name_a_column():
    table = ["Juris.;Driver name;Taxable dist.;Claim no.", "AL;Ann Lee;1,520;C-1", "AR;Bo Dunn;80;C-2"]
    reading = ask(document(table), "All trips", "Jurisdiction,Name,Taxable distance,Claim number")
    assert (rows(reading)[1], codes(reading)) == (["AR", "Bo Dunn", "80", "C-2"], [])


def test_the_last_column_is_found_by_elimination_and_shown_as_a_guess():
    reading = ask(document(STAFF), "Alle Mitarbeiter", "Name,Abteilung,Eintrittsdatum,Lohn")
    assert rows(reading)[0] == ["Roth", "Vertrieb", "2019-04-01", "4200.00"]
    assert [note.params["column"] for note in reading.notes if note.code == "column_guessed"][-1] == "Lohn"
    assert verdict_of(reading).check == "review"


def test_a_column_that_several_could_be_stays_empty():
    reading = ask(document(STAFF), "Alle Mitarbeiter", "Name,Abteilung,Standort")
    assert (rows(reading)[0], codes(reading)) == (["Roth", "Vertrieb", None], ["column_not_found"])


def test_columns_without_headers_are_guessed_by_their_content():
    table = [";;", "Ann Lee;ann@example.org;03/14/2020", "Bo Dunn;bo@example.org;11/30/2021"]
    reading = ask(document(table), "All members", "Start date,Email,Name")
    assert rows(reading)[0] == ["2020-03-14", "ann@example.org", "Ann Lee"]
    assert "column_guessed" in codes(reading)


def test_values_come_from_a_heading_from_detail_lines_and_from_the_row_above():
    header = "Office;Claim;Paid"
    doc = document(
        "Policy: P-1",
        [header, "Leeds;C-1;10.00", ";C-2;20.00"],
        "Adjuster: Ann Lee",
        "Policy: P-2",
        [header, "York;C-3;30.00", ";C-4;5.00"],
        "Adjuster: Bo Dunn",
    )
    assert rows(ask(doc, "All claims", "Policy,Office,Claim,Paid,Adjuster")) == [
        ["P-1", "Leeds", "C-1", "10.00", None],
        ["P-1", "Leeds", "C-2", "20.00", "Ann Lee"],
        ["P-2", "York", "C-3", "30.00", None],
        ["P-2", "York", "C-4", "5.00", "Bo Dunn"],
    ]


def test_a_group_heading_without_a_label_is_a_guess_and_no_record():
    table = [
        "Name;Eintritt;Gehalt",
        "Vertrieb;;",
        "Roth;01.04.2019;4.200,00",
        "Lager;;",
        "Lang;15.02.2021;3.900,00",
    ]
    reading = ask(document(table), "Alle Mitarbeiter", "Name,Eintritt,Gehalt,Abteilung")
    assert [(row[0], row[3]) for row in rows(reading)] == [("Roth", "Vertrieb"), ("Lang", "Lager")]
    assert codes(reading) == ["column_guessed"]


def test_blocks_side_by_side_are_records_of_their_own():
    table = ["Code;Price;;Code;Price", "A1;1.00;;B1;3.00", "A2;2.00;;;"]
    reading = ask(document(table), "All fares", "Code,Price")
    assert (sorted(rows(reading)), codes(reading)) == ([["A1", "1.00"], ["A2", "2.00"], ["B1", "3.00"]], [])


def test_blocks_side_by_side_may_have_their_titles_in_their_headers():
    table = ["Tools Code;Tools Name;Price;Paint Code;Name;Price", "A1;Saw;1.00;B1;Red;3.00"]
    assert rows(ask(document(table), "All fares", "Code,Price")) == [["A1", "1.00"], ["B1", "3.00"]]


def test_a_sum_is_no_record_but_a_firm_called_total_is():
    table = ["Firm;State;Miles", "Total;TX;10", "Acme;OK;20", "Acme subtotal;;30", "Orbit;NM;5"]
    assert [row[0] for row in rows(ask(document(table), "All trips", "Firm,Miles"))] == [
        "Total",
        "Acme",
        "Orbit",
    ]


def test_the_requests_noun_chooses_among_tables_with_the_same_headers():
    header = "Description;Current;Year to date"
    doc = document(
        "Earnings", [header, "Salary;900.00;1,800.00"], "Deductions", [header, "Dental;5.00;10.00"]
    )
    assert rows(ask(doc, "All deductions", "Description,Current")) == [["Dental", "5.00"]]


def test_blocks_of_labelled_values_are_records():
    doc = document(
        "Report date: 2 May 2026",
        "Claim: C-1\nClaimant: Ann Lee\nDate of loss: 4 March 2026",
        "Claim: C-2\nClaimant: Bo Dunn\nDate of loss: 9 April 2026\nNote: reopened",
    )
    assert rows(ask(doc, "All claims", "Claim,Claimant,Date of loss,Note")) == [
        ["C-1", "Ann Lee", "2026-03-04", None],
        ["C-2", "Bo Dunn", "2026-04-09", "reopened"],
    ]


@pytest.mark.parametrize(
    "header", ["Code;Product;Price", "SKU;Description;Unit price", "Art.-Nr.;Artikel;Preis netto"]
)
def test_a_price_list_gives_prices_that_are_not_summed(header):
    reading = ask(document([header, "A-1;Lamp;39.00", "A-2;Chair;199.00"]), "All products", "Product,Price")
    assert rows(reading) == [["Lamp", "39.00"], ["Chair", "199.00"]]
    assert not any(record.cells["Price"].additive for record in reading.records)


def test_the_tax_at_one_rate_is_a_column_that_is_summed():
    table = ["Artikel;Menge;USt;Netto", "Lampe;1;19 %;100,00", "Buch;2;7 %;40,00"]
    reading = ask(document("# Rechnung 4", table), "Alle Positionen", "Artikel,USt 19 %,USt 7 %")
    assert rows(reading) == [["Lampe", "19.00", None], ["Buch", None, "2.80"]]
    assert reading.records[0].cells["USt 19 %"].additive

    printed = ["Artikel;Netto;USt 19 %;USt 7 %", "Lampe;100,00;19,00;", "Buch;40,00;;2,80"]
    reading = ask(document(printed), "Alle Positionen", "Artikel,USt 19 %,USt 7 %")
    assert rows(reading) == [["Lampe", "19.00", None], ["Buch", None, "2.80"]]
    assert reading.records[1].cells["USt 7 %"].additive


def test_a_table_of_returns_beside_the_billed_one_gives_no_lines():
    doc = document(
        ["Item;Qty;Price;Total", "Tape;2;1.50;3.00"], "Returns", ["Item;Pcs.;Reason", "Tube;1;Dented"]
    )
    assert rows(ask(doc, "All line items", "Item")) == [["Tape"]]


def planned(request, *documents):
    return plan_request(request, printed_columns=lambda noun, _: own_columns(documents, noun))


def test_without_columns_a_list_gives_its_own():
    staff = document("# Mitarbeiterliste", STAFF)
    plan = planned("Alle Mitarbeiter", ("a.pdf", invoice()), ("b.pdf", staff))
    assert [column.name for column in plan.columns] == STAFF[0].split(";")
    assert rows(read_document(staff, plan))[0] == ["Roth", "Vertrieb", "2019-04-01", "4200.00"]
    assert read_document(invoice(), plan).records == []


def test_a_list_that_the_noun_does_not_name_gives_no_columns_among_other_documents():
    documents = ("a.csv", document(STAFF)), ("b.pdf", document("Die Frist beträgt drei Monate."))
    for request in ("Alle Kündigungsfristen", "Alle Positionen"):
        assert planned(request, *documents) == plan_request(request)


def test_a_list_goes_on_under_other_headers():
    doc = document(
        ["Driver name;State licensed;License number;Date of birth", "Ann Lee;OK;Y24;08/14/1988"],
        "Second office",
        ["Driver;DOB;State;License no.", "Bo Dunn;11/13/1970;WI;H17"],
    )
    reading = ask(doc, "All drivers", "Name,State licensed,License number,Date of birth")
    assert rows(reading) == [["Ann Lee", "OK", "Y24", "1988-08-14"], ["Bo Dunn", "WI", "H17", "1970-11-13"]]


def test_columns_that_no_header_names_are_guessed_in_their_order():
    table = ["Unit;Jurisdiction;Total miles;Matched", "118;Arizona;30.5;28.0", "118;Idaho;12.0;12.0"]
    reading = ask(document(table), "All mileage lines", "Vehicle,State,Identified miles,Total miles")
    assert rows(reading)[0] == ["118", "Arizona", "28.0", "30.5"]
    assert codes(reading).count("column_guessed") == 3


def test_meter_readings_that_multiply_out_are_no_invoice_lines():
    meters = [
        "Meter;Read type;Difference;Multiplier;Total usage kWh",
        "L-1;Actual;435;800;348,000",
        "L-2;Actual;20;400;8,000",
    ]
    doc = document([";", "Electricity;$114.50", "Late payment;$6.50"], "Total amount due\t$121.00", meters)
    assert rows(ask(doc, "All line items", "Description,Amount")) == [
        ["Electricity", "114.50"],
        ["Late payment", "6.50"],
    ]


def test_the_amount_of_an_unknown_tax_is_not_the_lines():
    table = ["Item;Qty;Labour amount;CGST amount", "Oil change;1;350.00;31.50"]
    assert rows(ask(document(table), "All line items", "Item,Amount")) == [["Oil change", "350.00"]]


@pytest.mark.parametrize(
    "request_text", ["List all entries", "every record", "List every booking", "Jeder Datensatz"]
)
def test_entries_and_records_are_the_rows_of_a_plain_sheet(tmp_path, request_text):
    (path := tmp_path / "a.csv").write_text("Date,Description,Amount\n2026-03-02,Chairs,412.00\n")
    plan = plan_of(request_text, ["Date", "Description", "Amount"])
    (row,) = read_files({"a": path}, plan)["rows"]
    assert (kind_of(plan), row["match"], row["cells"]["Amount"]["value"]) == ("row", "yes", "412.00")
