"""A second set of quarters, whose numbers, names and spellings share nothing with the first."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from random import Random
from typing import Any

from benchmarks.quarters.quarter import Quarter
from tables.matching.engine.items import CENT, Item, total

_US, _START = "Talwerk Gerätebau GmbH", date(2026, 4, 1)
_FIRST = "Alt Bär Eich Falk Gold Hage Jäg Kirch Löw Marl Neu Ober Rosen Schön Thal Ulm Vogel Wester Ash Black"
_LAST = "bach brück hoff meier maier müller stedt wald hausen inger ford wood ley ton worth"
_TRADES = (
    "Bau,Druck,Sanitär- und Heizungstechnik,Spedition,Verpackungen,Werkzeuge,Medizintechnik,IT-Systeme,"
    "Immobilienverwaltung,Getränkegroßhandel,Engineering,Office Supplies,Consulting,& Söhne,& Partner"
)
_FORMS = ["GmbH", "GmbH", "GmbH & Co. KG", "OHG", "UG (haftungsbeschränkt)", "SE", "Limited", "LLP", "Inc."]
_SHORT = {"Limited": "Ltd", "Engineering": "Eng", "verwaltung": "verw.", "technik": "techn.", " & ": " u. "}
# Each "#" is a digit of the counter.
_SCHEMES = ["####", "######", "RG#####", "2026-####", "####/26", "26/#####", "SI-######", "9004######"]
_SCHEMES += ["VR 26-####", "2026.04.####", "INV####", "A-####-2026", "###/2026"]
_LABELS = [
    "RE ",
    "Rg. ",
    "Rechnung ",
    "Re.-Nr. ",
    "RNR",
    "ReNr.",
    "Inv ",
    "Invoice #",
    "Beleg ",
    "",
    "RG.NR.",
]
_MONTHS = {4: "April", 5: "Mai", 6: "Juni"}
_GOODS = [
    ("Sechskantschraube DIN 933 verzinkt", "6kt-Schraube verz. DIN933", "M{}x{}"),
    ("Kopierpapier weiß holzfrei", "Kopierpap. holzfr. weiss", "{}0 g {}0 Blatt"),
    ("Kabelbinder schwarz UV-beständig", "Kabelbinder UV-best., schw.", "{} x {}0 mm"),
    ("Faltkarton zweiwellig braun", "Karton, braun, 2-wellig", "{}0x{}0 mm"),
    ("Hydraulikschlauch mit Armatur", "Hydraulik-Schlauch m. Armatur", "DN{} {}0 mm"),
    ("Stainless steel tube, seamless", "Tube seamless stainless stl", "{} x {} mm"),
    ("Nitrile gloves, powder-free", "Gloves nitrile powder free", "size {} box of {}"),
    ("LED-Einbauleuchte neutralweiß", "Einbauleuchte LED neutralw.", "{}W {}0lm"),
    ("Rillenkugellager abgedichtet", "Kugellager (Rille), abged.", "{}x{}"),
    ("Patch cable shielded grey", "Shielded patch cables, grey", "Cat{} {} m"),
]


@dataclass
class _Partner:
    name: str
    iban: str
    currency: str
    scheme: str
    account: int
    amounts: set[Decimal] = field(default_factory=set)


def _cents(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_UP)


def _german(amount: Decimal) -> str:
    return f"{abs(amount):,}".translate(str.maketrans(",.", ".,"))


class _Books:
    def __init__(self, seed: int, rows: int) -> None:
        self.random = random = Random(seed)
        self.quarter, self.keys = Quarter(), 0
        self.counters: dict[str, int] = defaultdict(lambda: random.randint(100, 1500))
        names: dict[str, None] = {}
        while len(names) < max(8, rows // 25):
            name = f"{random.choice(_FIRST.split())}{random.choice(_LAST.split())} "
            name += random.choice(_TRADES.split(","))
            names |= dict.fromkeys([f"{name} Nord", f"{name} Süd"] if random.random() < 0.05 else [name])
        self.partners = [
            _Partner(
                f"{name} {random.choice(_FORMS)}",
                f"DE{random.randrange(10**19, 10**20)}",
                "GBP" if random.random() < 0.04 else "EUR",
                random.choice(_SCHEMES),
                random.randint(1000, 70000),
            )
            for name in names
        ]

    def add(self, side: list[Item], **values: Any) -> Item:
        self.keys += 1
        side.append(Item(str(self.keys), **values))
        return side[-1]

    def true(self, case: str, left: list[Item], right: list[Item], agrees: bool = True) -> None:
        self.quarter.truth.append(({item.key for item in left}, {item.key for item in right}, case, agrees))

    def fill(self, rows: int, cases: dict[Callable[[_Partner], object], int]) -> Quarter:
        while min(len(self.quarter.left), len(self.quarter.right)) < rows:
            self.random.choices(list(cases), list(cases.values()))[0](self.random.choice(self.partners))
        self.random.shuffle(self.quarter.left)
        self.random.shuffle(self.quarter.right)
        return self.quarter


class _Ledger(_Books):
    """Sales share one run of numbers. Each supplier has its own, so numbers recur among suppliers."""

    def __init__(self, seed: int, rows: int, *, sales: bool) -> None:
        super().__init__(seed, rows)
        self.sales, self.scheme = sales, self.random.choice(_SCHEMES)
        self.counts: dict[Item, str] = {}

    def amount(self, partner: _Partner) -> Decimal:
        while True:
            amount = int(10 ** self.random.uniform(3.5, 6.3)) * CENT
            if self.random.random() < 0.15:
                amount = _cents(amount.quantize(Decimal("1E1")) * Decimal("1.19"))
            if amount not in partner.amounts:
                partner.amounts.add(amount)
                return amount

    def number(self, partner: _Partner) -> tuple[str, str]:
        scheme = self.scheme if self.sales else partner.scheme
        self.counters[run := "" if self.sales else partner.name] += 1
        count = f"{self.counters[run]:0{scheme.count('#')}}"
        return re.sub("#+", count, scheme), count

    def invoice(self, partner: _Partner, **values: Any) -> Item:
        number, count = self.number(partner)
        own: dict[str, Any] = {"party": _US, "buyer": partner.name, "iban": "DE02120300000000202051"}
        if not self.sales:
            own = {"party": partner.name, "buyer": _US, "iban": self.random.choice([partner.iban, ""])}
        own |= {"amount": self.amount(partner), "day": _START + timedelta(self.random.randint(0, 70))}
        item = self.add(self.quarter.left, number=number, currency=partner.currency, **own | values)
        self.counts[item] = count
        return item

    def bank_name(self, name: str) -> str:
        plain = name.translate(str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "&": "+"}))
        short = name
        for word, abbreviation in _SHORT.items():
            short = short.replace(word, abbreviation)
        bare = name.translate(str.maketrans("äöü", "aou")).upper()
        return self.random.choice([name, name, plain, plain.upper()[:27], short, bare[:35], f"Fa. {name}"])

    def spelled(self, invoice: Item) -> str:
        number = invoice.number
        squeezed, spaced = ("".join(c if c.isalnum() else gap for c in number) for gap in ("", " "))
        bare = self.counts[invoice].lstrip("0")
        return self.random.choice(
            [number] * 5 + [squeezed, spaced, number.lower(), number.replace("/", "-"), bare]
        )

    def cite(self, partner: _Partner, invoice: Item) -> str:
        reference, day = self.random.choice(_LABELS) + self.spelled(invoice), invoice.day
        return self.random.choice(
            [
                reference,
                f"{reference} vom {day:%d.%m.%Y}",
                f"Kd-Nr. {partner.account} {reference} v. {day:%d.%m.}",
                f"{reference}/KD{partner.account}",
                f"Wir danken fuer Ihre Lieferung {reference}",
                f"/INV/{invoice.number} {day:%d.%m.%Y}",
                f"ACCT {partner.account} {reference} THANK YOU",
                f"EREF+{self.random.randrange(10**11)} MREF+M{partner.account} SVWZ+{reference}",
            ]
        )

    def book(self, partner: _Partner, amount: Decimal, after: list[Item], text: str, **values: Any) -> Item:
        random, days = self.random, values.pop("days", None) or self.random.randint(1, 35)
        if random.random() < 0.3:
            width = random.choice([27, 35])
            text = " ".join(text[at : at + width] for at in range(0, len(text), width))
        own = {"party": self.bank_name(partner.name), "iban": random.choice([partner.iban, ""])}
        if not values and random.random() < 0.15:
            text, own = f"SEPA-Überweisung {own['party']} {text}", {}
        day = max((item.day for item in after if item.day), default=_START) + timedelta(days)
        amount = amount if self.sales else -amount
        return self.add(
            self.quarter.right, amount=amount, currency=partner.currency, day=day, text=text, **own | values
        )

    def single(self, partner: _Partner) -> None:
        one = [self.invoice(partner)]
        self.true("reference", one, [self.book(partner, total(one), one, self.cite(partner, one[0]))])

    def no_reference(self, partner: _Partner) -> None:
        one = [self.invoice(partner)]
        text = self.random.choice(["", "Ihre Rechnung", f"Kundennummer {partner.account}", "NOTPROVIDED"])
        self.true("no reference", one, [self.book(partner, total(one), one, text)])

    def third_party(self, partner: _Partner) -> None:
        one, name = (
            [self.invoice(partner)],
            self.random.choice(["Nordfactor Bank AG", "Zentralregulierung eG"]),
        )
        booking = self.book(partner, total(one), one, f"Rechnung {one[0].number}", party=name, iban="")
        self.true("third party", one, [booking])

    def mistyped(self, partner: _Partner) -> None:
        one = [self.invoice(partner)]
        count = self.counts[one[0]]
        number = one[0].number.replace(count, count[:-2] + count[-1] + count[-2])
        self.true("swapped digits", one, [self.book(partner, total(one), one, f"Rechnung {number}")])

    def discount(self, partner: _Partner) -> None:
        rate, day = (
            Decimal(self.random.choice(["1.5", "2", "3"])),
            _START + timedelta(self.random.randrange(70)),
        )
        case = self.random.choice(["cash discount", "cash discount, terms unknown", "cash discount, late"])
        terms = {} if "unknown" in case else {"discount": rate, "discount_until": day + timedelta(14)}
        some = [self.invoice(partner, day=day, **terms) for _ in range(self.random.choice([1, 1, 1, 2, 3]))]
        paid = sum(_cents(total([item]) * (100 - rate) / 100) for item in some)
        text = "RE " + ", ".join(map(self.spelled, some))
        text += self.random.choice(
            ["", f" abzgl. {_german(rate)}% Skonto", f" ./. Sk {_german(total(some) - paid)}"]
        )
        booking = self.book(partner, Decimal(paid), some, text, days=40 if "late" in case else 9)
        self.true(case, some, [booking], "late" not in case)

    def collective(self, partner: _Partner) -> None:
        some = [self.invoice(partner) for _ in range(self.random.randint(2, 6))]
        numbers, counts = [item.number for item in some], [self.counts[item] for item in some]
        texts = {
            "listed": "RE " + self.random.choice([", ", " ", "+", ";", " u. ", ","]).join(numbers),
            "with amounts": " ".join(f"{i.number} {i.day:%d.%m.%y} {_german(total([i]))}" for i in some)[
                :140
            ],
            "shortened": "RE " + self.random.choice("/,+").join([numbers[0], *(c[-2:] for c in counts[1:])]),
            "range": f"Rechnungen {numbers[0]}{self.random.choice([' bis ', ' - ', ' to '])}{numbers[-1]}",
            "advice": f"Zahlung lt. Avis {self.random.randrange(10**7, 10**8)}",
        }
        case = self.random.choices(list(texts), [8, 4, 4, 2, 1])[0]
        self.true(f"collective, {case}", some, [self.book(partner, total(some), some, texts[case])])

    def credit_note(self, partner: _Partner) -> None:
        invoice = self.invoice(partner)
        amount = -_cents(total([invoice]) * self.random.randint(5, 60) / 100)
        note = self.invoice(partner, amount=amount, corrects=self.random.choice([invoice.number, ""]))
        both, text = [invoice, note], f"RE {self.spelled(invoice)}"
        if self.random.random() < 0.25:
            self.true("refund", [invoice], [self.book(partner, total([invoice]), both, text)])
            self.true("refund", [note], [self.book(partner, amount, both, f"Erstattung GS {note.number}")])
            return
        cited = [f" abzgl. GS {note.number}", f" ./. Gutschrift {note.number}", f" less CN {note.number}"]
        text += self.random.choice([*cited, ""] if note.corrects else cited)
        self.true("credit note", both, [self.book(partner, total(both), both, text)])

    def uneven(self, partner: _Partner) -> None:
        one = [self.invoice(partner)]
        due, part = total(one), _cents(total(one) * self.random.choice([30, 40, 50]) / 100)
        cases = {
            "instalments": [(part, "1. Rate "), (due - part, "Restzahlung ")],
            "three instalments": [(_cents(due / 3), "Teil 1/3 ")] * 2
            + [(due - 2 * _cents(due / 3), "Rest ")],
            "part paid": [(part, "Abschlag ")],
            "paid twice": [(due, ""), (due, self.random.choice(["", "Mahnung "]))],
            "dunning fee": [(due + 5, "inkl. Mahngebuehr ")],
            "returned and paid again": [(due, ""), (-due, "Rueckueberweisung Konto erloschen "), (due, "")],
        }
        case = self.random.choice(list(cases))
        bookings = [
            self.book(partner, amount, one, label + self.cite(partner, one[0]), days=5 + 12 * turn)
            for turn, (amount, label) in enumerate(cases[case])
        ]
        self.true(case, one, bookings, sum(amount for amount, _label in cases[case]) == due)

    def recurring(self, partner: _Partner) -> None:
        """The first booking may pay an invoice of the quarter before, and the last invoice may be open."""
        amount, cited, earlier = self.amount(partner), self.random.random() < 0.7, self.number(partner)[0]
        if cited and self.random.random() < 0.4:
            self.book(partner, amount, [], f"Wartung Rechnung {earlier}", days=3)
        for month in list(_MONTHS):
            one = [self.invoice(partner, amount=amount, day=date(2026, month, 1))]
            if month < 6 or self.random.random() < 0.6:
                text = self.cite(partner, one[0]) if cited else f"Miete {_MONTHS[month]} 2026"
                booking = self.book(
                    partner, amount, one, text, days=self.random.randint(2, 45 if cited else 6)
                )
                self.true("recurring" if cited else "recurring, by month", one, [booking])

    def look_alike(self, partner: _Partner) -> None:
        """An open invoice, and a booking that resembles its payment."""
        one, other = [self.invoice(partner)], self.random.choice(self.partners)
        count, kind = self.counts[one[0]].lstrip("0"), self.random.randrange(5)
        if kind == 0 and other is not partner:
            self.book(other, total(one), one, f"Kaution Vertrag V{self.random.randrange(10**7)}")
        elif kind == 1:
            self.book(
                partner, self.amount(partner), one, f"Kassenzeichen {count}", party="Stadtkasse", iban=""
            )
        elif kind == 2:
            self.book(partner, total(one), one, f"Rechnung {self.number(partner)[0]}")
        elif kind == 3:
            two = [self.invoice(partner)]
            booking = self.book(partner, total(two), two, f"Auftrag {count} Rechnung {two[0].number}")
            self.true("order number like an invoice's", two, [booking])
        else:
            name = f"{partner.name.split()[0]} Catering GmbH"
            self.book(partner, total(one), one, "Sommerfest", party=name, iban="DE89370400440532013000")

    def unrelated(self, partner: _Partner) -> None:
        self.invoice(partner)
        name, text = self.random.choice(
            [
                ("Finanzamt Talstadt", "STEUERNR 143/{}/50218 UMS.ST 04/2026"),
                ("Erika Beispiel", "Lohn/Gehalt 05/2026 Pers.-Nr. {}"),
                ("Tankstelle am Ring", "Kartenzahlung 2026-05-12T09:41 Terminal {} Folgenr. 001"),
            ]
        )
        text = text.format(self.random.randint(100, 9999))
        self.book(
            partner, self.amount(partner), [], text, party=name, iban="", days=self.random.randint(1, 90)
        )

    def generate(self, rows: int) -> Quarter:
        common = {self.single: 48, self.no_reference: 7, self.discount: 8, self.collective: 7, self.uneven: 7}
        rare = {self.third_party: 2, self.mistyped: 2, self.credit_note: 4, self.recurring: 4}
        return self.fill(rows, {**common, **rare, self.look_alike: 5, self.unrelated: 6})


class _Purchases(_Books):
    def order(self, partner: _Partner) -> None:
        random = self.random
        self.counters[""] += 1
        count, day = self.counters[""], _START + timedelta(random.randrange(60))
        order = f"EK-26/{count:05}"
        cited = random.choice(
            [order] * 4
            + [f"EK26{count:05}", f"Best. {order}", f"26/{count:05}", f"{order} vom {day:%d.%m.%Y}"]
        )
        shared = {"party": partner.name, "currency": partner.currency}
        # Several sizes of few goods, so that an order's lines look alike.
        goods, sizes = random.sample(_GOODS, 2), [(a, b) for a in (5, 6, 8) for b in (10, 25, 40, 50)]
        style = random.choice(["same", "same", "respelled", "own", "none", "in text"])
        for turn, size in enumerate(random.sample(sizes, random.randint(1, 7))):
            name, reworded, measure = random.choice(goods)
            self.counters["article"] += 1
            article, measure = f"{self.counters['article']:06}-{size[0]}", measure.format(*size)
            ordered = {"order": order, "article": article, "text": f"{name} {measure}", "day": day, **shared}
            text = random.choice([f"{name} {measure}", f"{reworded} {measure}", f"{measure} {name}".upper()])
            articles = {"same": article, "respelled": article.replace("-", " ."), "own": f"L{count}{turn}X"}
            billed = {"order": cited, "article": articles.get(style, ""), "text": text, **shared}
            if style == "in text":
                billed["text"] = f"{text}, Ihre Art.-Nr. {article}"
            billed |= {"number": f"RG{count + 70000}", "day": day + timedelta(12)}
            self.deliver(
                f"article {style}", ordered, billed, f"{name} {measure.replace(str(size[0]), '12', 1)}"
            )
        if random.random() < 0.2:
            text = random.choice(["Fracht und Verpackung", "Mindermengenzuschlag", "Carriage"])
            self.line(self.quarter.left, billed | {"text": text, "article": ""}, 1, Decimal("14.90"))

    def line(self, side: list[Item], values: dict[str, Any], quantity: int, price: Decimal) -> Item:
        return self.add(side, quantity=Decimal(quantity), price=price, amount=quantity * price, **values)

    def deliver(self, style: str, ordered: dict[str, Any], billed: dict[str, Any], other_size: str) -> None:
        quantity = self.random.choice([4, 10, 10, 20, 50, 100, 240])
        price, half = self.random.randint(20, 9000) * CENT, quantity // 2
        line = self.line(self.quarter.right, ordered, quantity, price)
        cases = {
            "whole": [(quantity, price)],
            "in parts": [(half - 1, price), (half + 1, price)],
            "in halves": [(half, price), (half, price)],
            "excess credited": [(quantity + 2, price), (-2, price)],
            "short": [(half, price)],
            "billed twice": [(quantity, price), (quantity, price)],
            "dearer": [(quantity, _cents(price * Decimal("1.06")))],
            "open": [],
            "other size": [],
        }
        case = self.random.choices(list(cases), [60, 8, 4, 2, 5, 2, 8, 8, 3])[0]
        if case == "other size":
            self.line(self.quarter.left, billed | {"text": other_size, "article": ""}, quantity, price + 1)
        lines = [
            self.line(self.quarter.left, billed | {"number": f"{billed['number']}{turn or ''}"}, *delivery)
            for turn, delivery in enumerate(cases[case])
        ]
        if lines:
            self.true(f"{style}, {case}", lines, [line], case not in ("short", "billed twice", "dearer"))


def purchases(seed: int, rows: int) -> Quarter:
    return _Ledger(seed, rows, sales=False).generate(rows)


def sales(seed: int, rows: int) -> Quarter:
    return _Ledger(seed, rows, sales=True).generate(rows)


def deliveries(seed: int, rows: int) -> Quarter:
    books = _Purchases(seed, rows)
    return books.fill(rows, {books.order: 1})
