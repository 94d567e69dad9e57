"""Invented lists and bank exports, with the headers and signs that programs and banks give them."""

from collections import Counter

import pytest
from django.utils import translation

from benchmarks.scoring import read_files, values_of
from knowledge.scope import Scope
from tables.columns.templates import shipped_templates
from tables.matching.plans import match_of
from tables.matching.result import Result
from tests.support.factories import drain, make_collection

BANKS = {
    "a sentence on pending entries": """Vorgemerkte Umsätze fehlen in dieser Übersicht.
Buchungstag;Umsatzart;Begünstigter / Auftraggeber;Verwendungszweck;Soll;Haben
21.04.2026;Überweisung;Altbach;RE 41;-452,20;
22.04.2026;Gutschrift;Eichhoff;AR 5;;50,00
""",
    "marks": """Buchungstag;Auftraggeber/Zahlungsempfänger;Empfänger/Zahlungspflichtiger;\
Vorgang/Verwendungszweck;Umsatz;
21.04.2026;Talwerk GmbH;Altbach;RE 41;452,20;S
22.04.2026;Talwerk GmbH;Eichhoff;AR 5;50,00;H
""",
    "payer and payee": """Buchungsdatum;Zahlungspflichtige*r;Zahlungsempfänger*in;Verwendungszweck;Betrag (€)
21.04.26;Talwerk GmbH;Altbach;RE 41;-452,20
22.04.26;Eichhoff;Talwerk GmbH;AR 5;50,00
""",
    "a reference": """Date,Counter Party,Reference,Amount (GBP)
21/04/2026,Altbach,RE 41,-452.20
22/04/2026,Eichhoff,AR 5,50.00
""",
}
ONE_TEXT = [
    "Transaction Date,Transaction Description,Debit Amount,Credit Amount\n"
    "21/04/2026,Altbach Ltd RE 41,,452.20\n",
    "Date,Description,Memo,Amount\n21 Apr 2026,Altbach Ltd,RE 41,452.20\n",
    "Buchungstag;Buchungstext;Betrag\n21.04.2026;Altbach Ltd RE 41;452,20\n",
]
LISTS = {
    "debit and credit": """OPOS-Liste Kreditoren

Konto;Beschriftung;Rechnungs-Nr.;Datum;Betrag Soll;Betrag Haben
70001;Altbach Druck GmbH;RE-1041;02.04.2026;;1.190,00
70001;Altbach Druck GmbH;GS-77;09.04.2026;119,00;
70002;Bärwald KG;2026-0815;03.04.2026;;452,21
""",
    "marks": """Kreditor;Name;Belegfeld 1;Datum;Betrag;S/H
70001;Altbach Druck GmbH;RE-1041;02.04.2026;1.190,00;H
70001;Altbach Druck GmbH;GS-77;09.04.2026;119,00;S
70002;Bärwald KG;2026-0815;03.04.2026;452,21;H
""",
    "negative, with own numbers": """Kreditor;Name 1;Belegnummer;Referenz;Belegdatum;Betrag in Hauswährung
70001;Altbach Druck GmbH;5100000012;RE-1041;02.04.2026;1.190,00-
70001;Altbach Druck GmbH;5100000013;GS-77;09.04.2026;119,00
70002;Bärwald KG;5100000014;2026-0815;03.04.2026;452,21-
""",
    "a type": """Nr;Name;Belegart;Datum;Betrag
RE-1041;Altbach Druck GmbH;Rechnung;02.04.2026;1.190,00
GS-77;Altbach Druck GmbH;Gutschrift;09.04.2026;119,00
2026-0815;Bärwald KG;Rechnung;03.04.2026;452,21
""",
    "the due date first": """Fälligkeit;Datum;Lieferant;Rechnung;Soll;Haben
02.05.2026;02.04.2026;Altbach Druck GmbH;RE-1041;;1.190,00
09.05.2026;09.04.2026;Altbach Druck GmbH;GS-77;119,00;
03.05.2026;03.04.2026;Bärwald KG;2026-0815;;452,21
""",
    "bare numbers": """Date,Num,Vendor,Due Date,Open Balance
04/02/2026,RE-1041,Altbach Druck GmbH,05/13/2026,"1,190.00"
04/09/2026,GS-77,Altbach Druck GmbH,05/13/2026,-119.00
04/03/2026,2026-0815,Bärwald KG,05/13/2026,452.21
TOTAL,,,,"1,523.21"
""",
}
BOOKINGS = """Buchungstag;Zahlungspartner;Verwendungszweck;Betrag
20.04.2026;ALTBACH DRUCK;RE-1041 abzgl. GS-77;-1.071,00
21.04.2026;BAERWALD;Danke;-452,21
"""


def bookings(tmp_path, text):
    (path := tmp_path / "bank.csv").write_text(text, encoding="utf-8")
    table = read_files({"bank": path}, shipped_templates("en")["bank-transactions"].plan)
    return [row[:4] for row in values_of(table, "bank")]


@pytest.mark.parametrize("name", BANKS)
def test_an_export_gives_the_other_party_the_purpose_and_the_sign(tmp_path, name):
    assert bookings(tmp_path, BANKS[name]) == [
        ["2026-04-21", "Altbach", "RE 41", "-452.20"],
        ["2026-04-22", "Eichhoff", "AR 5", "50.00"],
    ]


@pytest.mark.parametrize("text", ONE_TEXT)
def test_without_a_column_for_the_party_the_purpose_is_the_whole_text(tmp_path, text):
    assert bookings(tmp_path, text) == [["2026-04-21", None, "Altbach Ltd RE 41", "452.20"]]


def test_the_iban_is_the_other_partys(tmp_path):
    (path := tmp_path / "bank.csv").write_text(
        "IBAN Auftragskonto;Buchungstag;IBAN Zahlungsbeteiligter;Verwendungszweck;Betrag\n"
        "DE02120300000000202051;14.04.2026;DE89370400440532013000;RE 41;-119,00\n"
    )
    table = read_files({"bank": path}, shipped_templates("en")["bank-transactions"].plan)
    assert values_of(table, "bank")[0][4] == "DE89370400440532013000"


def matched(member, kind, left, right):
    one, other = (
        make_collection(member, {"a.csv": text.encode()}, name=n)
        for n, text in zip("lr", (left, right), strict=True)
    )
    match = match_of(actor=member, kind=kind, left=one, right=other)
    drain()
    for table in match.tables:
        table.refresh_from_db()
    return Result(match, Scope.for_member(member)).pairings


@pytest.mark.parametrize("name", LISTS)
def test_open_items_count_with_their_side_of_the_account(member, name):
    found = matched(member, "payments", LISTS[name], BOOKINGS)
    assert [(each.place, [str(item.amount) for item in each.left]) for each in found] == [
        ("matched", ["1190.00", "-119.00"]),
        ("matched", ["452.21"]),
    ]


@pytest.mark.parametrize("language", ["en", "de"])
def test_lists_with_different_headers_and_signs_are_each_read_by_their_own(member, language):
    files = {
        f"{name}.csv": text.replace("-1041", f"-{at}1041").replace("-77", f"-{at}77").encode()
        for at, (name, text) in enumerate(LISTS.items())
    }
    files["z.csv"] = b"Vendor,Invoice No,Currency,Total,Outstanding\nCobalt Ltd,C-19,GBP,640.00,140.00\n"
    lists, bank = make_collection(member, files), make_collection(member, {"b.csv": BOOKINGS}, name="bank")
    with translation.override(language):
        match = match_of(actor=member, kind="payments", left=lists, right=bank)
    drain()
    for table in match.tables:
        table.refresh_from_db()
    result = Result(match, Scope.for_member(member))

    items = [item for each in result.pairings for item in each.left]
    assert Counter((item.party, str(item.amount), str(item.day)) for item in items) == {
        ("Altbach Druck GmbH", "1190.00", "2026-04-02"): len(LISTS),
        ("Altbach Druck GmbH", "-119.00", "2026-04-09"): len(LISTS),
        ("Bärwald KG", "452.21", "2026-04-03"): len(LISTS),
        ("Cobalt Ltd", "140.00", "None"): 1,
    }
    assert {"RE-01041", "RE-51041", "C-19"} <= {item.number for item in items}
    assert [item.currency for item in items if item.number == "C-19"] == ["GBP"]
    assert result.sides["left"].doubtful == 0


def test_a_price_list_that_names_no_supplier_holds_for_any(member):
    billed = "Rechnungsnummer;Lieferant;Artikelnummer;Bezeichnung;Menge;Einzelpreis;Gesamt\n"
    billed += "R-102;Bärwald KG;P-9;Kopierpapier A4;10;4,90;49,00\n"
    billed += "R-102;Bärwald KG;P-10;Kopierpapier A3;2;9,10;18,20\n"
    prices = "SKU,Product,Unit,Net price\nP-9,Kopierpapier A4,pack,4.50\nP-10,Kopierpapier A3,pack,9.10\n"
    assert sorted(each.place for each in matched(member, "order-lines", billed, prices)) == [
        "differs",
        "matched",
    ]


def test_a_payment_that_was_declined_settles_nothing_firmly(member):
    bank = "Buchungstag;Zahlungspartner;Verwendungszweck;Betrag;Status\n"
    bank += "20.04.2026;ALTBACH DRUCK;RE-1041 abzgl. GS-77;-1.071,00;Gebucht\n"
    bank += "21.04.2026;BAERWALD;2026-0815;-452,21;Abgelehnt\n"
    found = matched(member, "payments", LISTS["marks"], bank)
    assert {each.place: each.reasons[-1].code for each in found} == {
        "matched": "set_off",
        "suggested": "uncertain_row",
    }
