from email.message import EmailMessage

import pytest

from extraction.planning.rule_planner import plan_request
from extraction.rules.reader import read_invoice_xml
from parsing.formats.registry import read_file
from tests.extraction.rules.documents import ask, codes, invoice, rows

LINES = [("Monitor 27 Zoll", "2.0000", "600"), ("Hardware-Wartung", "1", "600.00"), ("Kabel", "10", "15.00")]
COLUMNS = "Bezeichnung,Menge,Nettobetrag"
EXPECTED = [["Monitor 27 Zoll", "2", "600.00"], ["Hardware-Wartung", "1", "600.00"], ["Kabel", "10", "15.00"]]


def nested(path, content):
    for name in reversed(path.split("/")):
        content = f"<{name}>{content}</{name.split()[0]}>"
    return content


def cii(lines=LINES, total="1445.85", version=2):
    root, head, settlement, sums = {
        1: (
            "CrossIndustryDocument",
            "HeaderExchangedDocument",
            "ApplicableSupplyChainTradeSettlement",
            "SpecifiedTradeSettlementMonetarySummation",
        ),
        2: (
            "CrossIndustryInvoice",
            "ExchangedDocument",
            "ApplicableHeaderTradeSettlement",
            "SpecifiedTradeSettlementHeaderMonetarySummation",
        ),
    }[version]
    items = "".join(
        nested(
            "IncludedSupplyChainTradeLineItem",
            nested("SpecifiedTradeProduct/Name", name)
            + nested("SpecifiedLineTradeDelivery/BilledQuantity", quantity)
            + nested(
                "SpecifiedLineTradeSettlement/SpecifiedTradeSettlementLineMonetarySummation/LineTotalAmount",
                amount,
            ),
        )
        for name, quantity, amount in lines
    )
    return nested(
        f'{root} xmlns="urn:example"',
        nested(head, nested("ID", "RE-2025-17") + nested("IssueDateTime/DateTimeString", "20250103"))
        + nested(
            "SupplyChainTradeTransaction", items + nested(f"{settlement}/{sums}/GrandTotalAmount", total)
        ),
    )


def ubl(root="Invoice", quantity="InvoicedQuantity"):
    items = "".join(
        nested(
            f"{root}Line",
            nested(quantity, count) + nested("LineExtensionAmount", amount) + nested("Item/Name", name),
        )
        for name, count, amount in LINES
    )
    namespace = f"urn:oasis:names:specification:ubl:schema:xsd:{root}-2"
    return nested(
        f'{root} xmlns="{namespace}"', nested("ID", "RE-2025-17") + nested("IssueDate", "2025-01-03") + items
    )


def with_xml(xml):
    doc = invoice()
    doc.invoice_xml = xml
    return doc


@pytest.mark.parametrize("xml", [cii(), cii(version=1), ubl()])
def test_lines_come_from_the_xml_and_point_to_the_page(xml):
    doc = with_xml(xml)
    reading = ask(doc, "Alle Positionen", COLUMNS)
    assert (reading.method, rows(reading), reading.notes) == ("xml", EXPECTED, [])
    amounts = [record.cells["Nettobetrag"] for record in reading.records]
    assert [(doc.text[cell.start : cell.end + 3], cell.header) for cell in amounts[:2]] == [
        ("600,00 |\n", "Gesamt")
    ] * 2
    assert amounts[0].start != amounts[1].start


def test_a_credit_note_in_a_file_of_its_own_is_read(tmp_path):
    path = tmp_path / "credit.xml"
    path.write_text(ubl("CreditNote", "CreditedQuantity"))
    reading = ask(read_file(str(path), path.name), "Alle Positionen 2025", COLUMNS)
    assert (rows(reading), reading.identity.credit_note) == (EXPECTED, True)


def test_what_the_xml_lacks_comes_from_the_page():
    assert rows(ask(with_xml(cii()), "Alle Positionen", "Einzelpreis,Kostenstelle"))[0] == [
        "300.00",
        "Vertrieb Nord",
    ]
    assert rows(ask(with_xml(cii(lines=[])), "Alle Positionen", COLUMNS)) == EXPECTED


@pytest.mark.parametrize("version", [1, 2])
def test_a_total_that_differs_from_the_page_is_reported(version):
    reading = ask(with_xml(cii(total="1445.84", version=version)), "Alle Rechnungen", "Gesamtbetrag")
    assert (rows(reading), reading.notes[0].params) == (
        [["1445.84"]],
        {"xml": "1445.84", "printed": "1445.85"},
    )


@pytest.mark.parametrize("xml", [cii()[:200], '<!DOCTYPE a [<!ENTITY b "c">]>' + cii(), "<Letter/>"])
def test_unusable_xml_is_reported_and_the_page_is_read(xml):
    reading = ask(with_xml(xml), "Alle Positionen", COLUMNS)
    assert (rows(reading), codes(reading)) == (EXPECTED, ["xml_unreadable"])


def test_the_model_path_gets_the_xml_only_where_it_answers_the_plan():
    def read(doc, columns):
        return read_invoice_xml(doc, plan_request("Alle Positionen", columns=columns.split(",")))

    assert rows(read(with_xml(cii()), COLUMNS)) == EXPECTED
    assert read(with_xml(cii()), "Bezeichnung,Warengruppe") is None
    assert read(with_xml(cii(lines=[])), COLUMNS) is None
    assert read(invoice(), COLUMNS) is None


def html_table(*lines):
    cells = ("".join(f"<td>{cell}</td>" for cell in line) for line in lines)
    head = "<tr><th>Bezeichnung</th><th>Menge</th><th>Nettobetrag</th></tr>"
    return f"<p>Rechnung RE-2025-17</p><table>{head}<tr>{'</tr><tr>'.join(cells)}</tr></table>"


OTHER = ubl().replace("RE-2025-17", "RE-2025-18").replace("Kabel", "Stecker")


@pytest.mark.parametrize(
    ("body", "attached", "expected"),
    [
        (html_table(("Büro", "Raum 2", "+49 30 1234 56")), [ubl()], EXPECTED),
        (html_table(("Tisch", "1", "80,00")), [ubl()], [["Tisch", "1", "80.00"], *EXPECTED]),
        (html_table(*EXPECTED), [ubl()], EXPECTED),
        ("Zwei", [ubl(), OTHER], [*EXPECTED, *EXPECTED[:2], ["Stecker", "10", "15.00"]]),
        ("Doppelt", [ubl(), ubl()], EXPECTED),
    ],
    ids=["signature", "further line", "repeated in the text", "two invoices", "one invoice twice"],
)
def test_each_line_of_a_mail_with_e_invoices_is_found_once(tmp_path, body, attached, expected):
    message = EmailMessage()
    message["Subject"], message["From"] = "Rechnung", "a@example.com"
    message.set_content(body, subtype="html")
    for number, xml in enumerate(attached):
        message.add_attachment(xml.encode(), "application", "xml", filename=f"{number}.xml")
    (tmp_path / "a.eml").write_bytes(message.as_bytes())
    assert rows(ask(read_file(tmp_path / "a.eml", "a.eml"), "Alle Positionen", COLUMNS)) == expected


def ubl_line(name, quantity, amount, more="", tag="InvoiceLine"):
    own = nested("InvoicedQuantity", quantity) + nested("LineExtensionAmount", amount)
    return nested(tag, own + nested("Item/Name", name) + more)


def price(amount, base):
    return nested("Price", nested("PriceAmount", amount) + nested("BaseQuantity", base))


@pytest.fixture
def read_ubl(tmp_path):
    def read_ubl(content, request="All line items", columns="Description,Quantity,Amount"):
        root = 'Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"'
        (tmp_path / "a.xml").write_text(nested(root, nested("ID", "KW-1") + content))
        return ask(read_file(str(tmp_path / "a.xml"), "a.xml"), request, columns)

    return read_ubl


def test_a_quantity_may_have_any_number_of_decimals(read_ubl):
    lines = ubl_line("Rent", "0.333333333333333", "100") + ubl_line("Desk", "2." + "0" * 30, "5")
    assert rows(read_ubl(lines)) == [["Rent", "0.333333333333333", "100.00"], ["Desk", "2", "5.00"]]


def test_a_price_for_several_units_becomes_the_price_of_one(read_ubl):
    lines = ubl_line("Cable", "250", "216.00", price("86.40", "100"))
    lines += ubl_line("Box", "4", "26.00", price("6.50", "1")) + ubl_line("Lid", "4", "8.00", price("2", "4"))
    reading = read_ubl(lines, columns="Unit price")
    assert rows(reading) == [["0.864"], ["6.50"], ["2.00"]]
    cell = reading.records[0].cells["Unit price"]
    assert (cell.basis, cell.verified, [quote.text for quote in cell.quotes]) == ("derived", True, ["86.40"])
    per_hundred = nested("ChargeAmount", "30000") + nested("BasisQuantity", "100")
    agreement = nested("SpecifiedLineTradeAgreement/NetPriceProductTradePrice", per_hundred)
    xml = cii().replace("<SpecifiedLineTradeDelivery>", f"{agreement}<SpecifiedLineTradeDelivery>", 1)
    assert rows(ask(with_xml(xml), "Alle Positionen", "Einzelpreis"))[0] == ["300.00"]


@pytest.mark.parametrize(("whole", "names"), [("60.00", ["Pipe", "Valve", "Work"]), ("55.00", ["Bath"])])
def test_sub_lines_replace_their_line_if_they_add_up_to_it(read_ubl, whole, names):
    def sub_line(*values):
        return ubl_line(*values, tag="SubInvoiceLine")

    parts = sub_line("Parts", "1", "30", sub_line("Pipe", "5", "10") + sub_line("Valve", "2", "20"))
    found = rows(read_ubl(ubl_line("Bath", "1", whole, parts + sub_line("Work", "3", "30"))))
    assert ([row[0] for row in found], sum(float(row[2]) for row in found)) == (names, float(whole))


@pytest.mark.parametrize(("code", "credit"), [("380", False), ("381", True), ("502", True), ("503", True)])
def test_the_type_code_tells_a_credit_note(code, credit):
    xml = cii().replace("</ExchangedDocument>", nested("TypeCode", code) + "</ExchangedDocument>")
    assert ask(with_xml(xml), "Alle Positionen", COLUMNS).identity.credit_note is credit


@pytest.mark.parametrize(
    ("schemes", "expected"),
    [
        ([("201/113/40209", "FC"), ("DE123456789", "VAT")], "DE123456789"),
        ([("HRB 4711", "FC")], None),
        ([("201/113/40209", "VAT")], None),
    ],
)
def test_a_tax_number_is_no_vat_id(read_ubl, schemes, expected):
    party = "".join(
        nested("PartyTaxScheme", nested("CompanyID", number) + nested("TaxScheme/ID", scheme))
        for number, scheme in schemes
    )
    reading = read_ubl(nested("AccountingSupplierParty/Party", party), "All invoices", "Number,VAT ID")
    assert rows(reading) == [["KW-1", expected]]


def test_the_tax_is_the_one_in_the_invoices_currency(read_ubl):
    taxes = nested('TaxTotal/TaxAmount currencyID="SEK"', "210") + nested(
        'TaxTotal/TaxAmount currencyID="EUR"', "19"
    )
    assert rows(read_ubl(nested("DocumentCurrencyCode", "EUR") + taxes, "All invoices", "VAT amount")) == [
        ["19.00"]
    ]
