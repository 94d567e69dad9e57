"""The words that mark headers, totals and carry-overs, in German, English, French and Dutch."""

import re
import unicodedata
from functools import lru_cache


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# All in lower case and without accents. German and Dutch compounds are matched by their endings.
_HEADER = _words("""
    pos position nr no num number nummer numero n lfd item items line zeile ligne regel id code sku ean gtin
    ref artikel art article articles product products produkt produit material ware waren goods leistung
    leistungen service services prestation prestations dienst diensten bezeichnung beschreibung description
    designation libelle omschrijving beschrijving details detail particulars text name nom naam activity
    tatigkeit task menge anzahl anz stuck stk qty quantity quantite qte aantal hoeveelheid units unit
    einheit me eh unite eenheid uom hours hrs stunden std heures uren tage days preis price prix prijs pu ep
    gp rate tarif tarief cost kosten fee fees charge charges betrag amount montant bedrag wert value valeur
    waarde summe total totaal gesamt subtotal netto net brutto gross ht ttc mwst ust vat tva btw tax taxe
    steuer rabatt discount disc remise rem korting datum date periode period zeitraum due fallig echeance
    vervaldatum valuta wertstellung buchung verwendungszweck vorgang transaction operation soll haben debit
    credit saldo balance solde af bij reference referenz referentie kunde customer client klant invoice
    rechnung facture factuur order auftrag bestellung commande bestelling ordered shipped delivered bestellt
    geliefert terms conditions salesperson bearbeiter ansprechpartner contact seite page pagina account
    konto type typ category kategorie gewicht weight poids status base basis taux satz method currency
    wahrung devise bemerkung remarks beleg zeichen nachricht telefon phone fax email mail po shipping
    delivery lieferung lieferschein payment zahlungsziel
""")
_HEADER_ENDINGS = (
    *("preis", "betrag", "nummer", "nr", "datum", "menge", "summe", "wert", "satz", "einheit", "text"),
    *("bezeichnung", "beschreibung", "zeitraum", "prijs", "bedrag", "omschrijving", "code", "kosten", "stag"),
)
_QUALIFIERS = _words("""
    eur euro usd chf gbp in je pro per par ohne mit inkl incl exkl excl zzgl ex including excluding unitaire
    einzel stuk each hors de du of the and und et en a
""")
_TOTAL = _words("""
    summe summen gesamt insgesamt total totals totaal totaux subtotal subtotaal zwischentotal sum netto
    brutto endbetrag gesamtbetrag rechnungsbetrag nettobetrag bruttobetrag zahlbetrag gesamtpreis warenwert
    gesamtwert nettowert nettowarenwert gutschriftsbetrag endpreis factuurbedrag totaalbedrag eindbedrag
    gesamtnetto gesamtbrutto gesamtkosten rechnungstotal rechnungswert auftragswert kontostand saldo balance
    solde net gross endsaldo anfangssaldo beginsaldo eindsaldo gesamtbetrage gesamtgewicht gesamtmenge
""")
_TAX = _words("mwst ust umsatzsteuer mehrwertsteuer steuer steuerbetrag vat tax taxes gst hst tva taxe btw")
_TOTAL_PHRASES = re.compile(
    r"\b(?:zu zahlen|amount due|amount payable|invoice amount|to pay|a payer|te betalen"
    r"|montant (?:ht|ttc|du))\b"
)
# What else a total's label may say without naming a product.
_BESIDE_TOTAL = _QUALIFIERS | _words("""
    betrag amount montant bedrag due payable grand sub sous ht ttc htva page seite pagina blatt for this
    invoice rechnung facture factuur order positionen position items aller der des auf aus von on sur over
    zu zahlen zahlender zahlbar to pay payer te betalen exclusief inclusief exclusive inclusive before after
    plus enthaltene gesetzl gesetzliche sales s alter neuer opening closing new previous ancien nouveau
    general vom am at
""")
_CARRY = re.compile(
    r"\b(?:(?:seiten)?ue?bertrag|vortrag"
    r"|(?:carried|brought|carry|balance) (?:forward|over|fwd)|carryover|[bc] fwd"
    r"|a reporter|report|transport|over te brengen|overgebracht|overdracht|getransporteerd)\b"
)
_BESIDE_CARRY = (
    _BESIDE_TOTAL | _TOTAL | _words("from next vorheriger nachste folgeseite la precedente van naar b c f")
)
_INCLUDED = re.compile(
    r"\W*(?:in[ck]l\b|including|includes|inclusief|davon|darin|of which|thereof|dont|waarvan)", re.I
)

PAGE_MARK = re.compile(
    r"\b(?:seite|page|pagina|blatt|blad):? ?\d+(?: ?(?:/|von|of|sur|de|van) ?\d+\b|\W*$)|^[-–] ?\d+ ?[-–]$",
    re.IGNORECASE,
)
CONTINUED = re.compile(
    r"\W*(?:fortsetzung|continued|continues|cont'd|suite (?:page|au|de la)|à suivre|vervolg)", re.I
)
_DISCOUNT = re.compile(r"rabatt|nachlass|abschlag|abz[uü]?gl|discount|rebate|remise|rabais|korting", re.I)
_QUANTITY = _words(
    "menge anzahl anz stuck stk qty quantity quantite qte aantal hoeveelheid hours hrs stunden"
)
_FUNCTION_WORDS = _words("""
    the and to that shall will be is are any by or with such its as for which und die der das ist sind wird
    werden den dem zu le les et est sont que qui dans het een zijn dat
""")
POSTCODE = re.compile(r"^(?:[A-Z]{1,2}[ -])?\d{4,5} (?:[A-Z]{2} )?[A-ZÄÖÜ][^\W\d]{2}|\b[A-Z]{2} \d{5}\b")
_PRICE = re.compile(r"preis|price|prix|prijs|betrag|amount|montant|bedrag|wert|value|total|gesamt", re.I)
_LETTERS = re.compile(r"[a-z]+")


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    # The name Groß is not the English "gross".
    folded = unicodedata.normalize("NFKD", text.replace("Groß", "Grosz").casefold())
    return tuple(_LETTERS.findall("".join(letter for letter in folded if not unicodedata.combining(letter))))


def _is_header_word(word: str) -> bool:
    return word in _HEADER or word.endswith(_HEADER_ENDINGS)


def names_column(text: str) -> bool:
    """Whether this could be a column's header: a few words, of which a fair share are typical."""
    words = [word for word in words_of(text) if word not in _QUALIFIERS]
    return text == "#" or (0 < len(words) <= 6 and 3 * sum(map(_is_header_word, words)) >= len(words))


def only_header_words(text: str) -> bool:
    """Whether this could be a further line of a header, such as "in EUR" or "ohne MwSt."."""
    return all(len(word) < 2 or word in _QUALIFIERS or _is_header_word(word) for word in words_of(text))


def is_carry(label: str) -> bool:
    rest, found = _CARRY.subn("", " ".join(words_of(label)))
    return bool(found) and all(word in _BESIDE_CARRY for word in rest.split())


def _is_total_word(word: str) -> bool:
    return word in _TOTAL or word in _TAX or word.endswith(("summe", "totaal"))


def mentions_total(label: str) -> bool:
    words = words_of(label)
    return any(map(_is_total_word, words[:3])) or bool(_TOTAL_PHRASES.search(" ".join(words)))


def opens_with_total(label: str) -> bool:
    return any(map(_is_total_word, words_of(label)[:1]))


def is_total(label: str) -> bool:
    """Whether the label says nothing but "total", unlike the product "Total Care Plus"."""
    return mentions_total(label) and all(_is_total_word(w) or w in _BESIDE_TOTAL for w in words_of(label))


def is_tax(label: str) -> bool:
    return is_total(label) and all(word in _TAX or not _is_total_word(word) for word in words_of(label))


def is_field_label(text: str) -> bool:
    """Such as "Invoice date" or "Kundennr."."""
    words = words_of(text)
    ends = ("nummer", "nr", "datum", "date", "number", "numero")
    return (
        only_header_words(text)
        and not re.search(r"\d", text)
        and any(w.endswith(ends) or w == "no" for w in words)
    )


def is_function_word(word: str) -> bool:
    return word in _FUNCTION_WORDS


def names_quantity(text: str) -> bool:
    return not _QUANTITY.isdisjoint(words_of(text))


def names_figure(text: str) -> bool:
    return names_quantity(text) or bool(_PRICE.search(text))


def names_date(text: str) -> bool:
    return any(
        word.endswith(("datum", "date", "tag", "valuta", "buchung")) and word != "betrag"
        for word in words_of(text)
    )


def is_discount(label: str) -> bool:
    return bool(_DISCOUNT.search(label))


def is_included(label: str) -> bool:
    """Whether a line names an amount that is part of the line above."""
    return bool(_INCLUDED.match(label))
