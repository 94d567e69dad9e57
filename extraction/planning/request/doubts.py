"""Finds what a request says and the built-in planner cannot do, so that it is said and not guessed."""

import re

from django.utils.translation import gettext as _

from extraction.kinds import DOCUMENT_KINDS, PRICED
from extraction.planning.request.literals import QUOTED
from extraction.planning.request.parts import Parts
from extraction.planning.request.remaining_text import entry
from extraction.roles import role_of
from extraction.vocabulary import keys_of, lexicon
from parsing.values.dates import MONTHS
from tenants.errors import Refusal


class NotUnderstood(Refusal):
    """Its text names the words, and says what to write instead."""


def not_understood(words: str, advice: str) -> NotUnderstood:
    sentence = _("Without a model, I do not understand “%(words)s”.") % {"words": words}
    return NotUnderstood(f"{sentence} {advice}")


def require_understood(parts: Parts, kind: str) -> None:
    text = re.sub(QUOTED, " ", parts.text)

    names = [name for role in ("seller", "buyer") for name in parts.named.get(role, [])]

    def said(name: str) -> str:
        match = re.search(entry(name, "doubts"), text, re.IGNORECASE)
        # It may be part of a column's or a company's name.
        return match[0] if match and not any(match[0] in column for column in parts.columns + names) else ""

    if kind in PRICED and (words := said("settled")):
        advice = _(
            "A document does not show whether it was paid. Ask by due date, such as “due before today”."
        )
        raise not_understood(words, advice)
    if kind in (*PRICED, "line") and (words := said("repeated")):
        raise not_understood(words, _("Say “Find duplicates”, optionally with a seller or a year."))
    own = [placed.condition for placed in parts.dates if role_of(placed.condition.subject) == "date"]
    if own and kind != "section" and (said("event") or parts.looks_ahead):
        advice = _("I can go by a document's own date or by its due date. Say which, or ask for a column.")
        raise not_understood(" … ".join(filter(None, [said("event"), own[0].text])), advice)
    if kind == "section":
        return
    for placed in parts.comparisons:
        of_days = lexicon("periods").found(keys_of(placed.condition.text)) & {"day"}
        if of_days and all(phrase.record in DOCUMENT_KINDS for phrase in parts.records) and parts.records:
            raise not_understood(placed.condition.text, _examples())
    for words in [*(each for term in parts.terms if not term.strict for each in term.words), *names]:
        keys = keys_of(words)
        if re.search(r"\b(?:zwischen|vom|bis|ab|seit) \d|^\d\d?\.\d\d?\.?$", words) or all(
            key.isdigit()
            or key in MONTHS
            or lexicon("periods").exact([key])
            or lexicon("doubts").exact([key]) == "time"
            for key in keys
        ):
            raise not_understood(words, _examples())


def _examples() -> str:
    return _("Write it like “in March 2026”, “in the last 30 days”, “over 500 EUR” or “the 3 largest”.")
