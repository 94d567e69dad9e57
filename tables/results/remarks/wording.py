"""Remarks in words, and as JSON."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from parsing.values.ibans import grouped, is_valid
from tables.results.remarks.records import Decision, Invoice, Remark


def title_of(remark: Remark) -> str:
    return {
        "repeated": _("repeated"),
        "same_number": _("same number"),
        "changed_iban": _("other IBAN"),
        "invalid_iban": _("invalid IBAN"),
        "down_payment": _("down payment"),
        "credit_note": _("credit note"),
    }[remark.kind]


def _name(invoice: Invoice) -> str:
    return invoice.number or invoice.place


def _finding(remark: Remark) -> str:
    invoice, other = remark.invoice, remark.other or remark.invoice
    words = {"seller": invoice.seller, "number": _name(invoice), "other": _name(other)}
    words |= {"file": invoice.place, "other_file": other.place, "iban": grouped(remark.iban)}
    words["usual"] = ", ".join(grouped(each) for each in other.ibans if is_valid(each)) if remark.iban else ""
    sentences = {
        "repeated": _(
            "%(number)s of %(seller)s is in %(other_file)s and again in %(file)s, "
            "with the same date and total."
        ),
        "same_number": _(
            "%(other_file)s and %(file)s have the same seller and number, %(number)s, "
            "but not the same date and total."
        ),
        "changed_iban": _(
            "%(number)s of %(seller)s gives the IBAN %(iban)s. The earlier invoice %(other)s gives %(usual)s."
        ),
        "invalid_iban": _("The IBAN %(iban)s in %(number)s is not valid: it is misprinted, or was misread."),
        "down_payment": _("%(other)s of %(seller)s deducts the down payment %(number)s."),
        "credit_note": _("The credit note %(number)s of %(seller)s corrects the invoice %(other)s."),
    }
    return sentences[remark.kind] % words


def _effect(remark: Remark) -> str:
    if count := len(remark.further):
        text = ngettext(
            "%(count)s later invoice gives it too.", "%(count)s later invoices give it too.", count
        )
        return text % {"count": count}
    if remark.other is None or remark.kind in ("changed_iban", "credit_note"):
        return ""
    words = {"file": remark.other.place, "number": _name(remark.invoice), "other": _name(remark.other)}
    if remark.kind != "down_payment":
        return _("Only %(file)s counts.") % words if remark.applies else _("Both count.")
    if not remark.columns:
        return _("Both count, since the table has only the rest of %(other)s.") % words
    if not remark.applies:
        return _("Both count.")
    words["columns"] = ", ".join(sorted(remark.columns))
    return _("%(other)s includes it, so %(number)s is not added again in: %(columns)s.") % words


def sentence_of(remark: Remark) -> str:
    return f"{_finding(remark)} {_effect(remark)}".strip()


def with_decision(remark: Remark) -> str:
    decided = {"open": "", "accepted": _("Accepted by %(who)s."), "dismissed": _("Dismissed by %(who)s.")}
    return f"{sentence_of(remark)} {decided[remark.state] % {'who': remark.decision.by}}".strip()


def choices_of(remark: Remark) -> dict[str, str]:
    """What accepting and dismissing it mean."""
    if remark.iban:
        return {"accepted": _("The account is suspect"), "dismissed": _("The account is right")}
    if remark.other and remark.kind in ("repeated", "same_number"):
        name = remark.other.place.rpartition("/")[2]
        return {"accepted": _("Count only %(file)s") % {"file": name}, "dismissed": _("Count both")}
    return {"accepted": _("Count it once"), "dismissed": _("Count both")} if remark.columns else {}


def history_of(remarks: Iterable[Remark]) -> list[tuple[Remark, Decision]]:
    """Oldest first."""
    made = ((remark, decision) for remark in remarks for decision in remark.decisions)
    return sorted(made, key=lambda each: str(each[1].at))


def decision_in_words(remark: Remark, decision: Decision) -> tuple[str, str]:
    """What was decided, and what that means."""
    sentence = {
        "accepted": _("Accepted the remark: %(remark)s"),
        "dismissed": _("Dismissed the remark: %(remark)s"),
        "open": _("Reopened the remark: %(remark)s"),
    }[decision.state]
    return sentence % {"remark": _finding(remark)}, choices_of(remark).get(decision.state, "")


def _decided(decision: Decision) -> dict[str, Any]:
    at = decision.at and decision.at.isoformat(timespec="seconds")
    return {"state": decision.state, "by": decision.by or None, "at": at}


def _located(invoice: Invoice) -> dict[str, Any]:
    return {"path": invoice.file.path, "part": invoice.part or None, "number": invoice.number or None}


def remark_as_json(remark: Remark) -> dict[str, Any]:
    return {
        "key": remark.key,
        "kind": remark.kind,
        "text": sentence_of(remark),
        **_decided(remark.decision),
        "history": list(map(_decided, remark.decisions)),
        "invoice": _located(remark.invoice),
        "other": remark.other and _located(remark.other),
    }
