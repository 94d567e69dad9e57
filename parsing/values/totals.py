"""The words that mark totals, taxes and carry-overs, for tables, datasets and a document's amounts alike."""

import re
import unicodedata
from functools import lru_cache

# By language and kind, apart by commas. "other" has sums that do not say which total they are.
PHRASES = {
    "de": {
        "included": "enthalten, enthaltene, enthält, davon, darin",
        "vat": """mwst, ust, mehrwertsteuer, umsatzsteuer, steuer, steuerbetrag, mwst betrag, ust
            betrag, steuern""",
        "due": """zahlbetrag, zu zahlen, zu zahlender betrag, offener betrag, restbetrag, fälliger
            betrag, zahlungsbetrag, noch offen""",
        "subtotal": """zwischensumme, zwischentotal, positionssumme, warenwert, summe positionen, summe der
            positionen, positionen""",
        "grand": """rechnungsbetrag, rechnungssumme, endbetrag, endsumme, gesamtsumme, gesamtbetrag,
            rechnungstotal, gesamttotal, rechnungsendbetrag, gutschriftsbetrag,
            gutschriftbetrag, gutschriftssumme, gesamtleistung""",
        "total": "summe, gesamt, total, betrag, insgesamt, gesamtpreis",
        "carry": "übertrag, uebertrag, seitenübertrag, vortrag",
        "other": """summen, netto, brutto, nettobetrag, bruttobetrag, gesamtwert, nettowert,
            nettowarenwert, endpreis, gesamtnetto, gesamtbrutto, gesamtkosten, rechnungswert,
            auftragswert, gesamtbeträge, gesamtgewicht, gesamtmenge, gesamtergebnis,
            teilergebnis, kontostand, saldo, endsaldo, anfangssaldo""",
    },
    "en": {
        "included": "included, includes, of which, thereof",
        "vat": "vat, tax, taxes, gst, hst, pst, sst, sales tax",
        "due": "amount due, balance due, balance, due, payable, to pay, to be paid, outstanding",
        "subtotal": "subtotal, line total, items total, total lines",
        "grand": """grand total, invoice total, invoice amount, total amount, total amt, total due,
            total payable, nett total, nett, final total""",
        "total": "total, totals, total fees, amount, amt, sum, ttl",
        "carry": """carried forward, brought forward, carry forward, balance forward, carried over,
            brought over, carry over, carried fwd, brought fwd, carry fwd, balance fwd, b fwd, c
            fwd""",
        "other": "net, gross",
    },
    "fr": {
        "included": "dont",
        "vat": "tva, taxe",
        "due": "à payer, solde, à régler, reste dû",
        "subtotal": "sous total",
        "grand": "total général, total facture, montant total",
        "total": "montant, somme",
        "carry": "report, à reporter",
        "other": "totaux, montant ht, montant ttc, montant dû",
    },
    "nl": {
        "included": "waarvan",
        "vat": "btw, btw bedrag",
        "due": "te betalen, te voldoen, openstaand",
        "subtotal": "subtotaal",
        "grand": "factuurbedrag, factuurtotaal, eindtotaal, totaalbedrag",
        "total": "totaal, bedrag",
        "carry": "transport, over te brengen, overgebracht, overdracht, getransporteerd",
        "other": "eindbedrag, beginsaldo, eindsaldo",
    },
}
# These count only among a document's amounts. In a table's row they may mean something else.
_VAGUE = {
    *("betrag", "amount", "amt", "montant", "bedrag", "positionen", "ttl", "nett", "somme", "steuern"),
    *("due", "payable", "outstanding", "openstaand", "noch offen", "pst", "sst"),
    *("included", "enthalt", "enthalten", "enthaltene"),
}
_LETTERS = re.compile(r"[a-z]+")


@lru_cache(maxsize=4096)
def label_words(text: str) -> tuple[str, ...]:
    if text.isascii():
        return tuple(_LETTERS.findall(text.lower()))
    # The name Groß is not the English "gross".
    folded = unicodedata.normalize("NFKD", text.replace("Groß", "Grosz").casefold())
    return tuple(_LETTERS.findall("".join(letter for letter in folded if not unicodedata.combining(letter))))


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(*kinds: str) -> set[str]:
    listed = (phrase for entries in PHRASES.values() for kind in kinds for phrase in entries[kind].split(","))
    return {" ".join(label_words(phrase)) for phrase in listed} - _VAGUE


def _any_of(phrases: set[str]) -> str:
    return rf"\b(?:{'|'.join(sorted(phrases, key=lambda phrase: (-len(phrase), phrase)))})\b"


_TOTAL = frozenset(_phrases("due", "subtotal", "grand", "total", "other"))
_TAX = frozenset(_phrases("vat"))
_TOTAL_PHRASES = re.compile(_any_of({phrase for phrase in _TOTAL if " " in phrase and "total" not in phrase}))
_CARRY = re.compile(_any_of(_phrases("carry") | {"carryover"}))
_INCLUDED = re.compile(r"in[ck]l\b|including|inclusief|" + _any_of(_phrases("included")))
# What a total's label holds somewhere, also within a longer word. SQL engines can search for it too.
TOTAL_STEMS = r"(?i)summe|\b(?:ins)?gesamt|tota+l|^sum\b|ergebnis\b|bertrag\b"
QUALIFIERS = _words("""
    eur euro usd chf gbp in je pro per par ohne mit inkl incl exkl excl zzgl ex including excluding unitaire
    einzel stuk each hors de du of the and und et en a
""")
# What else a total's label may say without naming a product.
_BESIDE_TOTAL = QUALIFIERS | _words("""
    betrag amount montant bedrag due payable grand sub sous ht ttc htva page seite pagina blatt for this
    invoice rechnung facture factuur order positionen position items aller der des auf aus von on sur over
    zu zahlen zahlender zahlbar to pay payer te betalen exclusief inclusief exclusive inclusive before after
    plus enthaltene gesetzl gesetzliche sales s alter neuer opening closing new previous ancien nouveau
    general vom am at alt neu beginning ending starting h cr dr
""")
_BESIDE_CARRY = (
    _BESIDE_TOTAL | _TOTAL | _words("from next vorheriger nachste folgeseite la precedente van naar b c f")
)


def is_carry(label: str) -> bool:
    return _is_carry(label_words(label))


# The labels of a long list often differ only in their numbers.
@lru_cache(maxsize=4096)
def _is_carry(words: tuple[str, ...]) -> bool:
    rest, found = _CARRY.subn("", " ".join(words))
    return bool(found) and all(word in _BESIDE_CARRY for word in rest.split())


def _is_total_word(word: str) -> bool:
    return word in _TOTAL or word in _TAX or word.endswith(("summe", "totaal"))


def mentions_total(label: str) -> bool:
    return _mentions_total(label_words(label))


@lru_cache(maxsize=4096)
def _mentions_total(words: tuple[str, ...]) -> bool:
    return any(map(_is_total_word, words[:3])) or bool(_TOTAL_PHRASES.search(" ".join(words)))


def opens_with_total(label: str) -> bool:
    return any(map(_is_total_word, label_words(label)[:1]))


def is_total(label: str) -> bool:
    """Whether the label says nothing but "total", unlike the product "Total Care Plus"."""
    return mentions_total(label) and all(_is_total_word(w) or w in _BESIDE_TOTAL for w in label_words(label))


def is_tax(label: str) -> bool:
    return is_total(label) and all(word in _TAX or not _is_total_word(word) for word in label_words(label))


def is_included(label: str) -> bool:
    """Whether a line names an amount that is part of the line above."""
    return bool(_INCLUDED.match(" ".join(label_words(label))))
