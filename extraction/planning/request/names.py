"""Finds the names in a request: "von Acme", "Acme's", "des BGB", "invoice RE-17"."""

import re

from extraction.kinds import DOCUMENT_KINDS
from extraction.planning.request.parts import Parts
from extraction.planning.request.phrases import LISTING, SKIPPED, Phrase
from extraction.roles import role_of
from extraction.vocabulary import keys_of, lexicon
from parsing.values.currencies import CURRENCY, currency_in

# German capitalises every noun, so only its ending tells "Laufzeit" from "Acme".
_COMMON_NOUN = re.compile(
    r"(?:ung|heit|keit|frist|zeit|recht|verbot|strafe|stand|tion|tät|pflicht|ende|beginn)(?:en|e)?$"
)


def take_name(phrase: Phrase, parts: Parts) -> None:
    if phrase.kind == "word" and re.fullmatch(CURRENCY, phrase.text):
        role, phrase.text = "currency", currency_in(phrase.text) or ""
    elif found := _role(phrase):
        role = found
        _extend(phrase)
    elif _may_be_name(phrase) and parts.is_seller and parts.is_seller(phrase.text.rstrip(".")):
        role = "seller"
    else:
        return
    names = parts.excluded if _is_excluded(phrase, parts.excluded.get(role, [])) else parts.named
    phrase.kind = f"name:{role}"
    names.setdefault(role, []).append(phrase.text.rstrip("."))


def _may_be_name(phrase: Phrase) -> bool:
    if phrase.kind != "word" or phrase.after("filler").kind == "contains":
        return False
    return phrase.before().kind not in ("about", "contains", "with", "add", "remove", "columns")


def _is_excluded(phrase: Phrase, excluded: list[str]) -> bool:
    """As in "außer von Acme", "not in CHF" and "except the invoices from Acme or Globex"."""
    lead = phrase.before(*SKIPPED, "from", "to", "within", "subject", "record", "bought")
    if lead.kind in (*LISTING, "or"):
        return lead.before().text.rstrip(".") in excluded
    # In "ohne Gutschriften von Acme", the credit notes are what is ruled out.
    return lead.kind == "lacks" and lead.after().record != "credit_note"


def _role(phrase: Phrase) -> str | None:
    lead, following = phrase.before("filler"), phrase.after("filler")
    owner = "party" if following.record == "contract" else "seller"
    if phrase.kind == "owner":
        return owner
    if _opens_name(phrase, lead):
        phrase.absorb()
        return "seller"
    if phrase.kind not in ("word", "quoted"):
        return None
    if _is_identifier(phrase):
        return "party"
    head, earlier = lead.before(), {other.record for other in phrase.earlier()}
    # In "from the scanned invoices", the word describes them.
    if phrase.text.islower() and phrase.previous.kind == "filler" and following.record:
        return None
    # In "der Kauf von Hardware", "von" joins two nouns.
    if lead.kind in ("from", "to") and head.kind != "word":
        side = "buyer" if lead.kind == "to" else "seller"
        return "party" if "contract" in earlier else "title" if "section" in earlier else side
    if lead is phrase.previous and lead.kind == "column" and role_of(lead.text) in ("seller", "buyer"):
        lead.kind = "subject"
        return role_of(lead.text)
    if phrase.text[0].islower():
        return None
    if lead.kind in (*LISTING, "or") and head.kind.startswith("name:") and following.kind != "column":
        return None if following.record else head.kind.removeprefix("name:")
    if phrase.kind == "quoted":
        return None
    if following.record:
        return owner if following.record in DOCUMENT_KINDS and _qualifies(phrase, following) else None
    return _role_after_record(phrase, lead, head) or ("party" if _ends_in_legal_form(phrase) else None)


def _role_after_record(phrase: Phrase, lead: Phrase, head: Phrase) -> str | None:
    if head.record == "section":
        return "title" if lead.kind in ("of", "within") else None
    if head.record == "contract" and lead.kind == "with":
        is_column = phrase.after("filler").kind in LISTING or role_of(phrase.text)
        return None if is_column or _COMMON_NOUN.search(phrase.text) else "party"
    return "seller" if head.record and lead.kind == "of" else None


def _opens_name(phrase: Phrase, lead: Phrase) -> bool:
    """Whether a name begins with a word of the vocabulary: "der Händler GmbH", "von Bei Anna"."""
    if phrase.next.kind != "word":
        return False
    if phrase.kind == "column":
        is_form = lexicon("companies").exact(keys_of(phrase.next.text)) == "legal_form"
        return is_form or phrase.next.text.startswith("&")
    return phrase.kind == lead.kind == "from" and phrase.text.istitle()


def _is_identifier(phrase: Phrase) -> bool:
    if len(phrase.text) < 3 or not re.search(r"\d", phrase.text) or " " in phrase.text:
        return False
    lead = phrase.before("filler", "lacks", "colon", "stop")
    if (
        lead.kind == "column"
        and (role_of(lead.text) or "").endswith("number")
        and role_of(lead.text) != "article_number"
    ):
        lead.kind, lead.record = "record", "invoice"
    return lead.record in DOCUMENT_KINDS


def _qualifies(phrase: Phrase, record: Phrase) -> bool:
    """A capital marks a name in "all Acme invoices", and a hyphen in "Acme-Rechnungen"."""
    if phrase.wording.text[phrase.end : record.start] == "-":
        return record.record == "invoice" and not _COMMON_NOUN.search(phrase.text)
    return phrase.start > 0 and record.text.islower() and not phrase.text.isupper()


def _ends_in_legal_form(phrase: Phrase) -> bool:
    keys = keys_of(phrase.text)
    return any(hit.name == "legal_form" and hit.stop == len(keys) for hit in lexicon("companies").hits(keys))


def _extend(phrase: Phrase) -> None:
    """A name may hold words that the vocabulary knows, as "Acme Web Services" does."""
    has_record = any(other.record for other in phrase.earlier())
    while phrase.kind == "word" and not _ends_in_legal_form(phrase):
        following = phrase.next
        known = following.kind in ("record", "column")
        within = known and following.next.kind == "word" and (has_record or not following.text.islower())
        closing = known and has_record and following.text.istitle() and following.record not in DOCUMENT_KINDS
        if not (within or closing or following.kind == "word"):
            return
        phrase.absorb()
