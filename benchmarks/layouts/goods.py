"""Generated price lists and orders."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

from benchmarks.layouts.content import Content, Line, Listing
from benchmarks.layouts.style import Style

_NAMES = (
    "Sechskantschraube|Kabelbinder|Schutzhandschuh|Kopierpapier|LED-Leuchte|Dichtring|Akkuschrauber|Ordner"
    "|Versandkarton|Rohrschelle|Summer|Netzteil|Steuergerät",
    "Hex bolt|Cable tie|Safety glove|Copy paper|LED lamp|Sealing ring|Cordless drill|Ring binder"
    "|Shipping box|Pipe clamp|Spring balance|Power supply|Control unit",
)
_SIZES = (
    "M8 x 40|200 mm|Gr. 9|A4|12 V|Typ 3|2,5 m|blau|Profi",
    "M8 x 40|200 mm|size 9|A4|12 V|2.5 m|blue|Pro",
)
_DETAILS = (
    "verzinkt, nach DIN 933, im Karton zu 100 Stück|Farbe: grau|Lieferzeit 3 bis 5 Tage|Gewicht 1,25 kg",
    "zinc plated, to ISO 4017, in boxes of 100 pieces|Colour: grey|Ships in 3 to 5 days|Weight 1.25 kg",
)
_GROUPS = ("Befestigung|Elektro|Bürobedarf|Werkzeug", "Fasteners|Electrical|Office supplies|Tools")
_SENDERS = ("Brandt Werkzeuge GmbH|Kessler Handel KG", "Keller Supplies Ltd|Oakwell Trading Inc.")


@dataclass
class _Article:
    code: str
    name: str
    price: Decimal
    cells: dict[str, str]


def cents(value: Decimal) -> Decimal:
    return value.quantize(Decimal("0.01"), ROUND_HALF_UP)


def _articles(style: Style, count: int, *, detailed: bool) -> list[_Article]:
    pattern, articles = style.choice(("{}", "A-{}", "KX{}", "70.{}.1")), []
    for number in sorted(style.sample(range(10000, 99999), count)):
        code, name = pattern.format(number), f"{style.word(*_NAMES)} {style.word(*_SIZES)}"
        detail = style.choice("\n ") + style.word(*_DETAILS) if detailed and style.chance(0.4) else ""
        price, unit = style.amount(1, 1800), style.word("Stk.|Stk.|Pack|m|kg", "each|pcs|box|m|kg")
        cells = {"code": code, "text": name + detail, "price": style.money(price), "unit": unit}
        articles.append(_Article(code, name, price, cells))
    return articles


def _naming_labels(style: Style) -> dict[str, str]:
    code = style.word("Art.-Nr.|Artikelnummer|Bestell-Nr.|Artikel-Nr.", "Item no.|SKU|Code|Part number")
    text = style.word("Bezeichnung|Artikel|Produkt|Beschreibung", "Description|Product|Item|Product name")
    return {"code": code, "text": text} if style.chance(0.8) else {"text": text, "code": code}


def _groups(style: Style, articles: list[_Article], *, grouped: bool) -> dict[str, list[_Article]]:
    names = (
        _GROUPS[not style.german].split("|")[: min(len(articles), style.randint(2, 4))] if grouped else [""]
    )
    return {name: articles[index :: len(names)] for index, name in enumerate(names)}


def price_list(style: Style) -> Content:
    word = style.word
    shapes = ("plain", "headings", *(("a table for each group", "side by side") if style.paged else ()))
    shape = style.choice(shapes)
    narrow, has_header = shape == "side by side", not style.paged or style.chance(0.85)
    labels = _naming_labels(style)
    if not narrow and style.chance(0.6):
        labels["unit"] = word("Einheit|ME|VE", "Unit|UOM|Per")
    labels["price"] = word(
        "Preis|Listenpreis|Preis netto|Einzelpreis", "Price|List price|Unit price|Net price"
    )
    if not narrow and has_header and style.chance(0.25):
        labels |= {
            "price": word("Preis netto", "Net price"),
            "gross": word("Preis brutto", "Price incl. VAT"),
        }
    articles = _articles(style, style.choice((8, 24) if narrow else (6, 20, 45, 110)), detailed=not narrow)
    for article in articles:
        article.cells["gross"] = style.money(cents(article.price * Decimal("1.19")))
    listings: list[Listing] = []
    for name, group in _groups(style, articles, grouped=shape != "plain").items():
        lines = [Line(article.cells) for article in group]
        if shape == "headings":
            lines.insert(0, Line({next(iter(labels)): name}, "heading"))
        if shape == "headings" and listings:
            listings[0].lines += lines
        else:
            above = [name] if name and shape != "headings" else []
            listings.append(Listing(labels, lines, above, has_header=has_header))
    step, day = 2 if narrow else 1, date(2026, style.randint(1, 12), 1)
    price = word("Preis netto", "Net price") if "gross" in labels else word("Preis", "Price")
    return Content(
        word(*_SENDERS),
        word("Preisliste 2026|Preisliste|Sortiment und Preise", "Price list 2026|Price list|Trade catalogue"),
        [(word("Gültig ab", "Valid from"), style.date(day)), (word("Währung", "Currency"), style.currency)],
        [listings[at : at + step] for at in range(0, len(listings), step)],
        word("Alle Produkte|Alle Artikel", "All products"),
        (word("Artikelnummer", "Item number"), word("Bezeichnung", "Description"), price),
        [[article.code, article.name, article.price] for article in articles],
        [shape, *["no header"] * (not has_header)],
    )


def order(style: Style) -> Content:
    word = style.word
    labels = {"position": word("Pos.|Nr.", "Line|No.|#")} if style.chance(0.7) else {}
    quantity = {"quantity": word("Menge|Anzahl|Bestellmenge", "Qty|Quantity|Ordered")}
    quantity |= {"unit": word("Einheit|ME", "Unit|UOM")} if style.chance(0.5) else {}
    labels |= quantity | _naming_labels(style) if style.chance(0.25) else _naming_labels(style) | quantity
    if style.chance(0.25):
        labels["delivery"] = word("Liefertermin|Termin", "Delivery date|Required by")
    labels["price"] = word("Einzelpreis|E-Preis|Preis je Einheit", "Unit price|Price|Unit cost|Rate")
    if style.chance(0.25):
        labels["discount"] = word("Rabatt", "Discount|Disc.")
    labels["amount"] = word("Gesamtpreis|Betrag|Nettowert|Gesamt", "Amount|Line total|Total|Ext. price")
    grouped, carries, has_header = style.chance(0.3), style.chance(0.6), not style.paged or style.chance(0.9)
    day, step = date(2026, 1, 13) + timedelta(style.randrange(300)), style.choice((1, 1, 10))
    articles = _articles(style, style.choice((1, 3, 7, 18, 55)), detailed=True)
    carry, subtotal = word("Übertrag", "Carried forward"), word("Summe|Zwischensumme", "Subtotal|Total")
    lines: list[Line] = []
    rows: list[list[str | Decimal | int | None]] = []
    net = Decimal(0)
    for name, group in _groups(style, articles, grouped=grouped).items():
        before = net
        lines += [Line({"text": name}, "heading")] * grouped
        for article in group:
            count = style.choice((1, 1, 2, 3, 5, 10, 12, 40, 250))
            discount = style.choice((0, 5, 10)) if "discount" in labels else 0
            amount = cents(count * article.price * (100 - discount) / 100)
            net += amount
            rows.append([article.name, count, amount])
            cells = article.cells | {
                "position": str(len(rows) * step),
                "quantity": str(count),
                "delivery": style.date(day + timedelta(style.randint(5, 30))),
                "discount": f"{discount} %" if discount else "",
                "amount": style.money(amount),
            }
            lines.append(Line(cells, carry={"text": carry, "amount": style.money(net)} if carries else {}))
        lines += [
            Line({"text": f"{subtotal} {name}", "amount": style.money(net - before)}, "total")
        ] * grouped
    totals = [(word("Nettosumme|Warenwert|Summe netto", "Subtotal|Net total|Goods total"), net)]
    if style.chance(0.3):
        totals.append((word("Versandkosten|Fracht", "Shipping|Freight"), style.amount(5, 60)))
    totals.append(
        (word("MwSt. 19 %|USt 19 %", "VAT 19%|Tax 19%"), cents(sum(v for _, v in totals) * 19 / Decimal(100)))
    )
    totals.append(
        (
            word("Gesamtbetrag|Bestellwert brutto", "Total|Order total"),
            sum((v for _, v in totals), Decimal(0)),
        )
    )
    listing = Listing(labels, lines, has_header=has_header)
    if style.chance(0.5):
        lines += [Line({"text": label, "amount": style.money(value)}, "total") for label, value in totals]
    else:
        listing.below += [(label, style.money(value)) for label, value in totals]
    return Content(
        word(*_SENDERS),
        word("Bestellung|Auftragsbestätigung", "Purchase order|Order confirmation"),
        [
            (word("Bestellnummer", "Order number|PO number"), f"B-{style.randrange(10000, 99999)}"),
            (word("Datum|Bestelldatum", "Date|Order date"), style.date(day)),
            (word("Währung", "Currency"), style.currency),
        ],
        [[listing]],
        word("Alle Bestellpositionen|Alle Positionen", "All order lines|All line items"),
        tuple(word("Bezeichnung,Menge,Betrag", "Description,Quantity,Amount").split(",")),
        rows,
        ["group totals"] * grouped + ["no header"] * (not has_header),
    )
