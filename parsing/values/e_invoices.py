"""Reads the values of an invoice's XML by role. Namespaces differ between versions, so only names count."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from parsing.values.dates import parse_date
from parsing.values.numbers import as_text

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
    "corrects": "*/*/InvoiceReferencedDocument/IssuerAssignedID",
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
    "base_quantity": "*/NetPriceProductTradePrice/BasisQuantity",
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
    "corrects": "BillingReference/InvoiceDocumentReference/ID",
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
    "base_quantity": "Price/BaseQuantity",
    "vat_rate": "Item/ClassifiedTaxCategory/Percent",
    "net_amount": "LineExtensionAmount",
}
_TAX_PLACES = ("TaxTotal/TaxSubtotal", "*/*/ApplicableTradeTax")
_TAX = {
    "vat_rate": "TaxCategory/Percent | RateApplicablePercent | ApplicablePercent",
    "vat_amount": "TaxAmount | CalculatedAmount",
}
_CII = (_CII_FIELDS, _CII_LINE, ".//IncludedSupplyChainTradeLineItem")
_SYNTAXES = {
    "CrossIndustryInvoice": _CII,
    "CrossIndustryDocument": _CII,
    "Invoice": (_UBL_FIELDS, _UBL_LINE, "InvoiceLine"),
    "CreditNote": (_UBL_FIELDS, _UBL_LINE, "CreditNoteLine"),
}
_DEEPEST = 20
_CENT = Decimal("0.01")
# It begins with its country. A national tax number, such as 201/113/40209, is none.
_VAT_ID = re.compile(r"[A-Za-z]{2}[^/]+")
_SUBLINES = ("SubInvoiceLine", "SubCreditNoteLine")
_NUMBERS = {"quantity", "base_quantity", "unit_price", "vat_rate", "net_amount"}
_NUMBERS |= {"line_total", "net_total", "vat_amount", "total", "amount_due"}
# The document types of UNTDID 1001 that EN 16931 counts as credit notes.
_CREDIT_NOTES = {"81", "83", "261", "262", "296", "308", "381", "396", "420", "458", "502", "503", "532"}


@dataclass(frozen=True, slots=True)
class Entry:
    """A value as cells hold it, as the XML spells it, and the element that it stands in."""

    value: str
    text: str
    element: str
    # Set for a price that the XML gives for several units. `value` is then the price of one.
    per: "Entry | None" = None


@dataclass(frozen=True, slots=True)
class Invoice:
    fields: dict[str, Entry]
    lines: list[dict[str, Entry]]
    credit_note: bool
    # The amount of tax at each rate.
    taxes: dict[Decimal, Entry]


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
    _drop_lookalikes(root)
    fields = _entries(root, field_paths)
    counted = (line for line in root.iterfind(line_path) if not _is_subline(line))
    lines = [_with_price_of_one(item) for line in counted for item in _items(line, line_paths)]
    # ZUGFeRD 1 also writes mere remarks as lines.
    lines = [line for line in lines if line.keys() & {"description", "net_amount"}]
    if not lines and "document_number" not in fields:
        return None
    code = fields.pop("type_code", None)
    credit_note = root.tag == "CreditNote" or (code is not None and code.value in _CREDIT_NOTES)
    shares = (_entries(share, _TAX) for path in _TAX_PLACES for share in root.iterfind(path))
    taxes = {Decimal(each["vat_rate"].value): each["vat_amount"] for each in shares if len(each) == len(_TAX)}
    return Invoice(fields, lines, credit_note, taxes)


def _drop_lookalikes(root: Element) -> None:
    """Empties what stands in a field's place and means something else."""
    for scheme in root.iterfind(".//PartyTaxScheme"):
        if (scheme.findtext("TaxScheme/ID") or "VAT").strip().upper() != "VAT":
            scheme.clear()
    # The tax may be given a second time, in the currency of the seller's books.
    currency = (
        root.findtext("DocumentCurrencyCode") or root.findtext(".//InvoiceCurrencyCode") or ""
    ).strip()
    for tax in [*root.iterfind("TaxTotal/TaxAmount"), *root.iterfind(".//TaxTotalAmount")]:
        if currency and tax.get("currencyID", currency) != currency:
            tax.clear()


def _items(line: Element, paths: dict[str, str], depth: int = 0) -> list[dict[str, Entry]]:
    """A UBL line's sub-lines take its place if they add up to it, so that each amount counts once."""
    own = _entries(line, paths)
    children = [child for child in line if child.tag in _SUBLINES and depth < _DEEPEST]
    parts = [item for child in children for item in _items(child, paths, depth + 1)]
    if not parts or not all("net_amount" in item for item in (own, *parts)):
        return [own]
    if sum(Decimal(part["net_amount"].value) for part in parts) != Decimal(own["net_amount"].value):
        return [own]
    inherited = {role: own[role] for role in ("vat_rate",) if role in own}
    return [inherited | part for part in parts]


def _with_price_of_one(line: dict[str, Entry]) -> dict[str, Entry]:
    base, price = line.pop("base_quantity", None), line.get("unit_price")
    if not base or not price or Decimal(base.value) in (0, 1):
        return line
    stated = Decimal(price.value)
    of_one = stated / Decimal(base.value)
    if {"quantity", "net_amount"} <= line.keys():
        quantity, amount = (abs(Decimal(line[role].value)) for role in ("quantity", "net_amount"))
        # Some programs repeat the quantity there, and still give the price of one.
        if abs(quantity * abs(stated) - amount) < _CENT <= abs(quantity * abs(of_one) - amount):
            return line
    value = _typed("unit_price", f"{of_one:.10f}")
    return line | {"unit_price": replace(price, value=value, per=base)} if value else line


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
        return None if role == "vat_id" and not _VAT_ID.fullmatch(text) else text
    # XML Schema's decimal, which may have any number of places.
    if not re.fullmatch(r"[+-]?(?:[0-9]{1,18}(?:\.[0-9]*)?|\.[0-9]+)", text):
        return None
    number = Decimal(f"{Decimal(text):.18f}").normalize()
    has_cents = role not in ("quantity", "base_quantity", "vat_rate") and number == round(number, 2)
    return as_text(round(number, 2) if has_cents else number)
