"""Reads the values of an invoice's XML by role. Namespaces differ between versions, so only names count."""

import re
from dataclasses import dataclass
from decimal import Decimal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from knowledge.values.dates import parse_date
from knowledge.values.numbers import as_text

# Alternatives are apart by " | "; the first that the file has counts.
_CII_SUMS = (
    ".//SpecifiedTradeSettlementHeaderMonetarySummation/{0} | */ApplicableSupplyChainTradeSettlement/*/{0}"
)
_CII_FIELDS = {
    "document_number": "ExchangedDocument/ID | HeaderExchangedDocument/ID",
    "type_code": "ExchangedDocument/TypeCode | HeaderExchangedDocument/TypeCode",
    "issue_date": "*/IssueDateTime/DateTimeString",
    "due_date": ".//DueDateDateTime/DateTimeString",
    "delivery_date": "*/*/ActualDeliverySupplyChainEvent/OccurrenceDateTime/DateTimeString",
    "seller": ".//SellerTradeParty/Name",
    "buyer": ".//BuyerTradeParty/Name",
    "vat_id": ".//SellerTradeParty/SpecifiedTaxRegistration/ID[@schemeID='VA']",
    "iban": ".//PayeePartyCreditorFinancialAccount/IBANID",
    "order_number": "*/*/BuyerOrderReferencedDocument/IssuerAssignedID | */*/BuyerOrderReferencedDocument/ID",
    "customer_number": ".//BuyerTradeParty/ID",
    "currency": ".//InvoiceCurrencyCode",
    "line_total": _CII_SUMS.format("LineTotalAmount"),
    "net_total": _CII_SUMS.format("TaxBasisTotalAmount"),
    "vat_amount": _CII_SUMS.format("TaxTotalAmount"),
    "total": _CII_SUMS.format("GrandTotalAmount"),
    "amount_due": _CII_SUMS.format("DuePayableAmount"),
}
_CII_LINE = {
    "position": "AssociatedDocumentLineDocument/LineID",
    "article_number": "SpecifiedTradeProduct/SellerAssignedID | SpecifiedTradeProduct/GlobalID",
    "description": "SpecifiedTradeProduct/Name | SpecifiedTradeProduct/Description",
    "quantity": "*/BilledQuantity",
    "unit_price": "*/NetPriceProductTradePrice/ChargeAmount",
    "vat_rate": "*/ApplicableTradeTax/RateApplicablePercent | */ApplicableTradeTax/ApplicablePercent",
    "net_amount": "*/*/LineTotalAmount",
}
_UBL_PARTY = "{0}/Party/PartyLegalEntity/RegistrationName | {0}/Party/PartyName/Name"
_UBL_FIELDS = {
    "document_number": "ID",
    "type_code": "InvoiceTypeCode | CreditNoteTypeCode",
    "issue_date": "IssueDate",
    "due_date": "DueDate | PaymentMeans/PaymentDueDate",
    "delivery_date": "Delivery/ActualDeliveryDate",
    "seller": _UBL_PARTY.format("AccountingSupplierParty"),
    "buyer": _UBL_PARTY.format("AccountingCustomerParty"),
    "vat_id": "AccountingSupplierParty/Party/PartyTaxScheme/CompanyID",
    "iban": "PaymentMeans/PayeeFinancialAccount/ID",
    "order_number": "OrderReference/ID",
    "customer_number": "AccountingCustomerParty/Party/PartyIdentification/ID",
    "currency": "DocumentCurrencyCode",
    "line_total": "LegalMonetaryTotal/LineExtensionAmount",
    "net_total": "LegalMonetaryTotal/TaxExclusiveAmount",
    "vat_amount": "TaxTotal/TaxAmount",
    "total": "LegalMonetaryTotal/TaxInclusiveAmount",
    "amount_due": "LegalMonetaryTotal/PayableAmount",
}
_UBL_LINE = {
    "position": "ID",
    "article_number": "Item/SellersItemIdentification/ID | Item/StandardItemIdentification/ID",
    "description": "Item/Name | Item/Description",
    "quantity": "InvoicedQuantity | CreditedQuantity",
    "unit_price": "Price/PriceAmount",
    "vat_rate": "Item/ClassifiedTaxCategory/Percent",
    "net_amount": "LineExtensionAmount",
}
_CII = (_CII_FIELDS, _CII_LINE, ".//IncludedSupplyChainTradeLineItem")
_SYNTAXES = {
    "CrossIndustryInvoice": _CII,
    "CrossIndustryDocument": _CII,
    "Invoice": (_UBL_FIELDS, _UBL_LINE, "InvoiceLine"),
    "CreditNote": (_UBL_FIELDS, _UBL_LINE, "CreditNoteLine"),
}
_NUMBERS = {"quantity", "unit_price", "vat_rate", "net_amount"}
_NUMBERS |= {"line_total", "net_total", "vat_amount", "total", "amount_due"}
# The document types of UNTDID 1001 that EN 16931 counts as credit notes.
_CREDIT_NOTES = {"81", "83", "261", "262", "296", "308", "381", "396", "420", "458", "532"}


@dataclass(frozen=True, slots=True)
class Entry:
    """A value as cells hold it, as the XML spells it, and the element that it stands in."""

    value: str
    text: str
    element: str


@dataclass(frozen=True, slots=True)
class Invoice:
    fields: dict[str, Entry]
    lines: list[dict[str, Entry]]
    credit_note: bool


def parse_invoice(xml: str) -> Invoice | None:
    """None if the XML is damaged, declares entities, or is no invoice in a known syntax."""
    try:
        root = ElementTree.fromstring(xml.lstrip("\ufeff \t\r\n"))
    except (ParseError, DefusedXmlException, ValueError):
        return None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in _SYNTAXES:
        return None
    field_paths, line_paths, line_path = _SYNTAXES[root.tag]
    fields = _entries(root, field_paths)
    lines = [_entries(line, line_paths) for line in root.iterfind(line_path) if not _is_subline(line)]
    # ZUGFeRD 1 also writes mere remarks as lines.
    lines = [line for line in lines if line.keys() & {"description", "net_amount"}]
    if not lines and "document_number" not in fields:
        return None
    code = fields.pop("type_code", None)
    return Invoice(
        fields, lines, root.tag == "CreditNote" or (code is not None and code.value in _CREDIT_NOTES)
    )


def _is_subline(line: Element) -> bool:
    """The extended profile has lines that only group or explain others; their amounts do not count."""
    return line.findtext("AssociatedDocumentLineDocument/LineStatusReasonCode") in ("GROUP", "INFORMATION")


def _entries(parent: Element, paths: dict[str, str]) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for role, alternatives in paths.items():
        elements = (element for path in alternatives.split(" | ") for element in parent.iterfind(path))
        element = next((element for element in elements if (element.text or "").strip()), None)
        if element is None:
            continue
        text = " ".join((element.text or "").split())
        if value := _typed(role, text):
            entries[role] = Entry(value, text, element.tag)
        if role == "quantity" and (unit := element.get("unitCode")):
            entries["unit"] = Entry(unit, unit, "unitCode")
    return entries


def _typed(role: str, text: str) -> str | None:
    if role.endswith("_date"):
        day = parse_date(text)
        return day.isoformat() if day else None
    if role not in _NUMBERS:
        return text
    if not re.fullmatch(r"[+-]?(?:\d{1,18}(?:\.\d{0,10})?|\.\d{1,10})", text):
        return None
    number = Decimal(text).normalize()
    has_cents = role not in ("quantity", "vat_rate") and number == round(number, 2)
    return as_text(round(number, 2) if has_cents else number)
