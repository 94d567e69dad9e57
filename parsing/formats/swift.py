"""Bank statements in SWIFT's MT940, and the interim reports in MT942."""

import logging
import re
from decimal import Decimal
from typing import Any

import mt940

from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.bank_statement import AccountStatement, Booking, write_statements
from parsing.formats.input_file import InputFile

# The library logs the lines that it cannot read, which are a customer's bookings.
logging.getLogger("mt940").setLevel(logging.CRITICAL)

_FIRST_TAGS = re.compile(r"(?m)^:20:.*\n(?::21:.*\n)?:25P?:.*\n(?:.*\n){0,6}?:(?:60[FM]?|34F):")
# Old German files have "@@" for a line break.
_BREAKS = re.compile(r"[\r\n]+|@@|(?<=\{4:)(?=:20:)")
# What follows the closing balance is about no booking.
_END = re.compile(r"(?m)^:62[FM]?:.*|^:90[CD]:.*|^-\}|^-$")
_GERMAN_DETAILS = re.compile(r"(?ms)^:86:\d{3}\n?\?.*?(?=\n:\d\d[A-Z]?:|\Z)")
_SUBFIELD = re.compile(r"\?(2\d|3[23]|6[0-3])([^?]*)")
_SUBFIELD_LENGTH = 27
_CODE_WORD = re.compile(r"/(NAME|REMI|IBAN|EREF|BIC|TRTP|MARF|CSID|ORDP|BENM|ADDR|ISDT|RTRN|PURP)/")


def recognises(source: InputFile) -> bool:
    return bool(_FIRST_TAGS.search(_lines(source.opening or "")[:2000]))


def read(source: InputFile) -> ParsedDocument:
    messages = re.split(r"(?m)^(?=:20:.*\n:2[15]P?:)", _lines(source.text()))[1:]
    try:
        statements = [_statement(message) for message in messages]
    except (RuntimeError, ValueError, ArithmeticError) as error:
        raise Unreadable("damaged", "A field of the MT940 statement is invalid") from error
    return write_statements(statements, "text/plain")


def _lines(text: str) -> str:
    return _BREAKS.sub("\n", text.lstrip("\ufeff\x01"))


def _statement(message: str) -> AccountStatement:
    end = _END.search(message)
    parsed = mt940.models.Transactions(
        # Without a type, the library would let the next booking replace this one.
        processors={"post_statement": [lambda _all, _tag, _raw, data: data | {"id": data["id"] or "NMSC"}]},
        options=mt940.Options.all(),
    )
    parsed.parse(_GERMAN_DETAILS.sub(_unwrapped, message[: end.end() if end else None]))

    def balance(side: str) -> Decimal | None:
        found = (parsed.data.get(f"{kind}{side}_balance") for kind in ("final_", "intermediate_", ""))
        return next((one.amount.amount for one in found if one), None)

    if balance("opening") is not None and balance("closing") is None:
        raise Unreadable("damaged", "The MT940 statement ends before its closing balance")
    currency = parsed.currency or ""
    bookings = [_booking(one.data, currency) for one in parsed]
    account = parsed.data.get("account_identification", "")
    return AccountStatement(account, currency, balance("opening"), balance("closing"), bookings)


def _unwrapped(details: re.Match[str]) -> str:
    """Lines break anywhere. A subfield that is not full ends a word, and a full one may go on in the next."""
    text = _SUBFIELD.sub(
        lambda one: one[0] + " " * (len(one[2]) < _SUBFIELD_LENGTH), details[0].replace("\n", "")
    )
    # The library drops a purpose that has no keyword, where a reference with one follows it.
    return text if "SVWZ+" in text else re.sub(r"\?20(?![A-Z]{4}\+)", "?20SVWZ+", text)


def _booking(data: dict[str, Any], currency: str) -> Booking:
    def text(*keys: str) -> str:
        return "".join(data.get(key) or "" for key in keys).strip()

    free = text("transaction_details")
    _, *pieces = _CODE_WORD.split(free.replace("\n", ""))
    coded = {word: value.strip("/") for word, value in zip(pieces[::2], pieces[1::2], strict=True)}
    reference = text("end_to_end_reference") or coded.get("EREF") or text("customer_reference")
    return Booking(
        data.get("entry_date"),
        data["date"],
        data["amount"].amount,
        currency,
        party=text("applicant_name") or coded.get("NAME", ""),
        party_account=text("applicant_iban") or coded.get("IBAN", ""),
        purpose=text("purpose", "additional_purpose") or coded.get("REMI", free),
        text=text("posting_text") or text("extra_details"),
        reference="" if reference in ("NONREF", "NOTPROVIDED") else reference,
    )
