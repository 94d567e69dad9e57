"""The words that mark headers and page marks, in German, English, French and Dutch."""

import re

from parsing.values.totals import QUALIFIERS, label_words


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
    delivery lieferung lieferschein payment zahlungsziel belastung gutschrift eingang ausgang erlauterung
    umsatz withdrawals deposits narrative posted earnings deductions bezuge abzuge lohnart ytd
""")
_HEADER_ENDINGS = (
    *("preis", "betrag", "nummer", "nr", "datum", "menge", "summe", "wert", "satz", "einheit", "text"),
    *("bezeichnung", "beschreibung", "zeitraum", "prijs", "bedrag", "omschrijving", "code", "kosten", "stag"),
)

PAGE_MARK = re.compile(
    r"\b(?:seite|page|pagina|blatt|blad):? ?\d+(?: ?(?:/|von|of|sur|de|van) ?\d+\b|\W*$)|^[-–] ?\d+ ?[-–]$",
    re.IGNORECASE,
)
CONTINUATION = r"fortsetzung|continued|continues|cont'd|suite (?:page|au|de la)|à suivre|vervolg"
CONTINUED = re.compile(rf"\W*(?:{CONTINUATION})", re.I)
# A line that gives the number of a list's or a group's rows.
COUNT = re.compile(
    r"(?:(?:anzahl(?: der)?|(?:total )?(?:number|no\.) of) [^\W\d]+|[^\W\d]+ count) ?:? \d[\d.,' ]*", re.I
)
# What such a count must name to be the list's own, as "Thread count 300" is part of a description.
ROWS = re.compile(r"einträge|datensätze|positionen|buchungen|\b(?:records?|entries|rows?)\b", re.I)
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


def _is_header_word(word: str) -> bool:
    return word in _HEADER or word.endswith(_HEADER_ENDINGS)


def names_column(text: str) -> bool:
    """Whether this could be a column's header: a few words, of which a fair share are typical."""
    words = [word for word in label_words(text) if word not in QUALIFIERS]
    return text == "#" or (0 < len(words) <= 6 and 3 * sum(map(_is_header_word, words)) >= len(words))


def only_header_words(text: str) -> bool:
    """Whether this could be a further line of a header, such as "in EUR" or "ohne MwSt."."""
    return all(len(word) < 2 or word in QUALIFIERS or _is_header_word(word) for word in label_words(text))


def is_field_label(text: str) -> bool:
    """Such as "Invoice date" or "Kundennr."."""
    words = label_words(text)
    ends = ("nummer", "nr", "datum", "date", "number", "numero")
    return (
        only_header_words(text)
        and not re.search(r"\d", text)
        and any(w.endswith(ends) or w == "no" for w in words)
    )


def is_function_word(word: str) -> bool:
    return word in _FUNCTION_WORDS


def names_quantity(text: str) -> bool:
    return not _QUANTITY.isdisjoint(label_words(text))


def names_figure(text: str) -> bool:
    return names_quantity(text) or bool(_PRICE.search(text))


def names_date(text: str) -> bool:
    return any(
        word.endswith(("datum", "date", "tag", "valuta", "buchung")) and word != "betrag"
        for word in label_words(text)
    )


def is_discount(label: str) -> bool:
    return bool(_DISCOUNT.search(label))
