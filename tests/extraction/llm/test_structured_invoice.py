"""Electronic invoices: code reads the XML, and the model is asked only for the rest."""

import pytest

from extraction.plan import Column, Condition
from parsing.formats.registry import read_file
from tests.extraction.llm.documents import document_plan, lines_plan, values
from tests.support.reading_model import ScriptedReader

UBL = "urn:oasis:names:specification:ubl:schema:xsd"
LINE = """<cac:InvoiceLine><cbc:ID>{0}</cbc:ID><cbc:InvoicedQuantity unitCode="C62">{2}</cbc:InvoicedQuantity>
<cbc:LineExtensionAmount currencyID="EUR">{3}</cbc:LineExtensionAmount>
<cac:Item><cbc:Name>{1}</cbc:Name></cac:Item></cac:InvoiceLine>"""
XML = f"""<Invoice xmlns="{UBL}:Invoice-2" xmlns:cac="{UBL}:CommonAggregateComponents-2"
xmlns:cbc="{UBL}:CommonBasicComponents-2"><cbc:ID>R-17</cbc:ID><cbc:IssueDate>2025-03-03</cbc:IssueDate>
<cbc:Note>Project Heron</cbc:Note><cbc:DocumentCurrencyCode>EUR</cbc:DocumentCurrencyCode>
<cac:LegalMonetaryTotal><cbc:LineExtensionAmount currencyID="EUR">1300.00</cbc:LineExtensionAmount>
<cbc:TaxInclusiveAmount currencyID="EUR">1547.00</cbc:TaxInclusiveAmount></cac:LegalMonetaryTotal>
{LINE.format(1, "Laptop", 2, "1000.00")}{LINE.format(2, "Training", 1, "300.00")}</Invoice>"""


@pytest.fixture
def doc(tmp_path):
    (tmp_path / "invoice.xml").write_text(XML, encoding="utf-8")
    return read_file(str(tmp_path / "invoice.xml"), "invoice.xml")


def test_what_the_xml_holds_costs_no_call(read, server, doc):
    over = Condition(text="over 500", operator="gt", subject="Amount", values=["500"])
    lines = read(doc, lines_plan(Column(name="Invoice number"), row_conditions=[over]))
    whole = read(doc, document_plan(Invoice_total="number"))
    assert [cell.value for cell in lines.records[0].cells.values()] == ["Laptop", "2", "1000.00", "R-17"]
    assert (lines.method, lines.dropped, values(whole, "Invoice total")) == ("xml", 1, ["1547.00"])
    assert server.requests == []


def test_the_model_gives_verdicts_and_what_the_xml_lacks_but_no_rows(read, server, doc):
    plan = lines_plan(Column(name="Project", per_document=True), row_conditions=[Condition(text="hardware")])
    reader = ScriptedReader(
        fields={"project": r"Project (\w+)"}, verdict=lambda line: "yes" if "Laptop" in line else "no"
    )
    (record,) = read(doc, plan, reader).records
    assert [cell.value for cell in record.cells.values()] == ["Laptop", "2", "1000.00", "Heron"]
    (request,) = server.requests
    assert list(request.body["response_format"]["json_schema"]["schema"]["properties"]) == [
        "fields",
        "verdicts",
    ]
