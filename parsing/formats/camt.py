"""Bank statements, reports and notifications in ISO 20022 XML: camt.053, camt.052 and camt.054."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from decimal import Decimal
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.bank_statement import AccountStatement, Booking, write_statements
from parsing.formats.grid import check_cells
from parsing.formats.input_file import InputFile
from parsing.formats.invoice_xml import without_declaration

_MESSAGE = re.compile(r"<(?:[\w.-]+:)?BkToCstmr(?:Stmt|AcctRpt|DbtCdtNtfctn)")
_AMOUNT = re.compile(r"\+?(?:\d{1,18}(?:\.\d{0,5})?|\.\d{1,5})")


def recognises(source: InputFile) -> bool:
    text = source.opening or ""
    return text.lstrip("\ufeff \t\r\n").startswith("<") and bool(_MESSAGE.search(text))


def read(source: InputFile) -> ParsedDocument:
    xml = without_declaration(source.text())
    check_cells(xml.count("</"))
    try:
        root = fromstring(xml)
        # Each version has a namespace of its own, and nearly the same elements.
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        statements = [_statement(one) for one in root.iter() if one.tag in ("Stmt", "Rpt", "Ntfctn")]
    except (ParseError, ValueError) as error:
        raise Unreadable("damaged", str(error)) from error
    return write_statements(statements, "application/xml")


def _text(element: Element, *paths: str) -> str:
    """All texts at the first of the paths that has any."""
    found = (" ".join(one.text or "" for one in element.iterfind(path)).strip() for path in paths)
    return next(filter(None, found), "")


def _signed(amount: Element | None, mark: str) -> Decimal:
    """The mark says how the account changes, also in a reversal."""
    figure = "" if amount is None else (amount.text or "").strip()
    if mark not in ("CRDT", "DBIT") or not _AMOUNT.fullmatch(figure):
        raise ValueError("An amount or its CdtDbtInd is missing or invalid")
    return -Decimal(figure) if mark == "DBIT" else Decimal(figure)


def _currency(element: Element) -> str:
    return next((amount.get("Ccy", "") for amount in element.iter("Amt")), "")


def _day(entry: Element, name: str) -> date | None:
    text = _text(entry, f"{name}/Dt", f"{name}/DtTm")
    return date.fromisoformat(text[:10]) if text else None


def _statement(element: Element) -> AccountStatement:
    def balances(*codes: str) -> list[Decimal]:
        return [
            _signed(one.find("Amt"), _text(one, "CdtDbtInd"))
            for code in codes
            for one in element.iterfind("Bal")
            if _text(one, "Tp/CdOrPrtry/Cd", "Tp/Cd") == code
        ]

    # A statement in several messages has interim balances where it is cut.
    opening, interim, closing = balances("OPBD", "PRCD")[:1], balances("ITBD"), balances("CLBD")[-1:]
    statement = AccountStatement(
        _text(element, "Acct/Id/IBAN", "Acct/Id/Othr/Id"),
        _text(element, "Acct/Ccy") or _currency(element),
        opening[0] if opening else interim.pop(0) if len(interim + closing) > 1 else None,
        closing[0] if closing else interim[-1] if interim else None,
        [],
    )
    for entry in element.iterfind("Ntry"):
        is_booked = _text(entry, "Sts/Cd", "Sts") in ("BOOK", "")
        (statement.bookings if is_booked else statement.pending).extend(_bookings(entry, statement.account))
    return statement


def _bookings(entry: Element, account: str) -> Iterator[Booking]:
    """A batch gives a booking for each of its payments, if these add up to it."""
    mark = _text(entry, "CdtDbtInd")
    whole = Booking(
        _day(entry, "BookgDt"),
        _day(entry, "ValDt"),
        _signed(entry.find("Amt"), mark),
        _currency(entry),
        text=_text(entry, "AddtlNtryInf"),
        reference=_text(entry, "AcctSvcrRef", "NtryRef"),
    )
    payments = entry.findall("NtryDtls/TxDtls")
    is_reversal = _text(entry, "RvslInd") in ("true", "1")
    shares = [_share(payment, mark, whole.currency) for payment in payments]
    if len(payments) > 1 and None not in shares and sum(filter(None, shares)) == whole.amount:
        for payment, share in zip(payments, shares, strict=True):
            yield _described(replace(whole, amount=share or Decimal(0)), payment, account, is_reversal)
        return
    parts = [_described(whole, payment, account, is_reversal) for payment in payments]
    purposes = (f"{part.party} {part.purpose}".strip() for part in parts)
    yield parts[0] if len(parts) == 1 else replace(whole, purpose="; ".join(filter(None, purposes)))


def _share(payment: Element, mark: str, currency: str) -> Decimal | None:
    paths = ("Amt", "AmtDtls/TxAmt/Amt", "AmtDtls/CntrValAmt/Amt", "AmtDtls/InstdAmt/Amt")
    amounts = (one for path in paths for one in payment.iterfind(path) if one.get("Ccy") == currency)
    return next((_signed(amount, _text(payment, "CdtDbtInd") or mark) for amount in amounts), None)


def _described(booking: Booking, payment: Element, account: str, is_reversal: bool) -> Booking:
    # A payment that comes back keeps the debtor and the creditor that it had.
    comes_back = is_reversal or payment.find("RtrInf") is not None
    sides = ("Cdtr", "Dbtr") if (booking.amount < 0) != comes_back else ("Dbtr", "Cdtr")
    ibans = {
        side: _text(payment, f"RltdPties/{side}Acct/Id/IBAN", f"RltdPties/{side}Acct/Id/Othr/Id")
        for side in sides
    }
    side = sides[bool(account) and ibans[sides[0]] == account]
    names = (f"RltdPties/{role}/{name}" for role in (side, f"Ultmt{side}") for name in ("Nm", "Pty/Nm"))
    structured = ("RfrdDocInf/Nb", "CdtrRefInf/Ref", "AddtlRmtInf")
    purposes = (_text(payment, f"RmtInf/{path}") for path in ("Ustrd", *(f"Strd/{s}" for s in structured)))
    return replace(
        booking,
        party=_text(payment, *names),
        party_account=ibans[side],
        purpose=" ".join(filter(None, purposes)) or _text(payment, "AddtlTxInf"),
        reference=_text(payment, "Refs/EndToEndId").replace("NOTPROVIDED", "") or booking.reference,
    )
