"""A quarter of invoices and the bookings that pay them, or do not."""

import re
from datetime import date, timedelta
from decimal import Decimal
from random import Random

from benchmarks.quarters.quarter import Company, Quarter, companies
from tables.matching.engine.items import CENT, Item

_CASES = {
    "plain": 50,
    "no reference": 8,
    "mistyped": 1,
    "payment service": 1,
    "cash discount": 8,
    "several invoices": 6,
    "several, no reference": 1,
    "credit note": 3,
    "credit note, not cited": 1,
    "instalments": 3,
    "part paid": 2,
    "paid twice": 2,
    "open": 9,
    "earlier quarter": 3,
    "no invoice": 4,
}
_UMLAUTS = [{"Ä": "AE", "Ö": "OE", "Ü": "UE"}, {"Ä": "A", "Ö": "O", "Ü": "U"}, {}]


def _spelled(random: Random, number: str) -> str:
    cut = random.randrange(1, len(number))
    return random.choice(
        [
            *[number] * 5,
            number.lower(),
            re.sub(r"\W", "", number),
            re.sub(r"\W", " ", number),
            re.sub(r"\W", "/", number),
            f"{number[:cut]} {number[cut:]}",
            re.sub(r"^\D+", "", number),
            re.sub(r"(?<!\d)0+", "", number),
        ]
    )


def _bank_name(random: Random, name: str) -> str:
    name = name.upper().translate(str.maketrans(random.choice(_UMLAUTS)))
    first, second, *_form = name.split()
    short = " ".join(word if len(word) < 11 else f"{word[:7]}." for word in (first, second))
    return random.choice([name, name[:27], name[:22], f"{first} {second}", f"{second} {first}", short])


class _Books:
    def __init__(self, random: Random) -> None:
        self.random, self.quarter = random, Quarter()

    def invoice(self, company: Company, day: date, *, credit: bool = False) -> Item:
        random = self.random
        cents = (
            random.choice([4900, 11900, 50000])
            if random.random() < 0.06
            else int(10 ** random.uniform(3.5, 6))
        )
        item = Item(f"L{len(self.quarter.left)}", Decimal(cents) / 100, company.currency, day, company.name)
        item.number, item.iban, item.discount = company.next_number(random), company.iban, Decimal(0)
        if credit:
            item.number, item.amount = f"GS-{company.counter}", -Decimal(random.randint(500, 3000)) / 100
        self.quarter.left.append(item)
        return item

    def booking(self, company: Company, day: date, amount: Decimal, numbers: list[str]) -> Item:
        random = self.random
        cited = random.choice([", ", " ", " + ", " u. "]).join(_spelled(random, number) for number in numbers)
        text = random.choice(["{}", "Rechnung {}", "RG-NR.{}", "Inv {} thanks", "EREF+{} SVWZ+Zahlung"])
        text = text.format(cited) + random.choice(
            ["", f" Kd {random.randint(1000, 99999)}", f" vom {day:%d.%m.%Y}", f" {amount:.2f} EUR"]
        )
        day += timedelta(days=random.randint(1, 45))
        item = Item(f"R{len(self.quarter.right)}", -amount, company.currency, day, text=text)
        item.party, item.iban = _bank_name(random, company.name), company.iban * (random.random() < 0.5)
        self.quarter.right.append(item)
        return item

    def add(self, case: str, company: Company) -> None:
        random = self.random
        day = date(2026, 10, 1) + timedelta(days=random.randrange(90))
        count = random.randint(2, 4) if case.startswith("several") else 1
        invoices = [self.invoice(company, day - timedelta(days=3 * back)) for back in range(count)]
        if case.startswith("credit"):
            invoices.append(self.invoice(company, day, credit=True))
        due = sum((invoice.amount or 0 for invoice in invoices), Decimal(0))
        part = (due * random.randint(20, 70) / 100).quantize(CENT)
        numbers = [invoice.number for invoice in invoices]
        if case.endswith("no reference") or case == "no invoice":
            numbers = []
        elif case == "credit note, not cited":
            numbers = numbers[:1]
        elif case == "mistyped":
            numbers = [re.sub(r"(\d)(\d)(\D*)$", r"\2\1\3", numbers[0])]
        elif case == "cash discount":
            invoices[0].discount = rate = Decimal(random.choice([2, 3]))
            due = (due * (100 - rate) / 100).quantize(CENT)
        amounts = {
            "instalments": [part, due - part],
            "part paid": [part],
            "paid twice": [due, due],
            "open": [],
        }
        bookings = [self.booking(company, day, amount, numbers) for amount in amounts.get(case, [due])]
        if case in ("payment service", "no invoice"):
            bookings[0].party, bookings[0].iban = random.choice(["Zahlwerk Europe", "Finanzamt"]), ""
        if case in ("earlier quarter", "no invoice"):
            self.quarter.left.pop()
        elif bookings:
            keys = ({item.key for item in side} for side in (invoices, bookings))
            self.quarter.truth.append((next(keys), next(keys), case, case not in ("part paid", "paid twice")))


def payments(seed: int, rows: int) -> Quarter:
    random = Random(seed)
    books, sellers = _Books(random), companies(random, max(3, rows // 15))
    while min(len(books.quarter.left), len(books.quarter.right)) < rows:
        case = random.choices(list(_CASES), list(_CASES.values()))[0]
        # A few sellers send most invoices.
        books.add(case, sellers[int(len(sellers) * random.random() ** 1.7)])
    random.shuffle(books.quarter.left)
    random.shuffle(books.quarter.right)
    return books.quarter
