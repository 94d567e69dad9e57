"""A quarter of orders and the invoice lines that bill them, or bill something else."""

import re
from dataclasses import replace
from decimal import Decimal
from random import Random

from benchmarks.quarters.quarter import Quarter, companies
from tables.matching.engine.items import CENT, Item

_GOODS = "Stahlblech Quadratrohr Sechskantschraube Kabelkanal Dichtring Winkelprofil Gasket Bracket"
_KINDS = ["verzinkt", "Edelstahl", "schwarz", "links", "rechts", ""]
_CASES = {"agrees": 60, "deliveries": 12, "dearer": 7, "more": 6, "returned": 3, "not billed": 8}


def _reworded(random: Random, text: str) -> str:
    first, *rest = text.split()
    forms = [text.upper(), " ".join([*rest, first]), f"{first[:7]}. {' '.join(rest)}", f"{text} lt. Angebot"]
    return random.choice([text, text, text, text.replace("x", " x "), *forms])


def order_lines(seed: int, rows: int) -> Quarter:
    random, quarter = Random(seed), Quarter()
    sellers, number = companies(random, max(3, rows // 50)), 4000

    def billed(line: Item, quantity: Decimal, price: Decimal) -> Item:
        order = random.choice([line.order, line.order.replace("-", " "), re.sub(r"^\D+", "", line.order)])
        item = replace(line, key=f"L{len(quarter.left)}", order=order, text=_reworded(random, line.text))
        item.quantity, item.price, item.amount = quantity, price, quantity * price
        item.article *= random.random() < 0.5
        quarter.left.append(item)
        return item

    while min(len(quarter.left), len(quarter.right)) < rows:
        seller, number = random.choice(sellers), number + 1
        texts = {
            f"{random.choice(_GOODS.split())} {random.randint(2, 9) * 10}x{random.randint(2, 5)} "
            f"{random.choice(_KINDS)}"
            for _line in range(random.randint(1, 9))
        }
        for text in sorted(texts):
            quantity, price = Decimal(random.randint(4, 300)), random.randint(20, 20000) * CENT
            line = Item(f"R{len(quarter.right)}", quantity * price, seller.currency, party=seller.name)
            line.order, line.text, line.quantity, line.price = f"B-{number}", text.strip(), quantity, price
            line.article = f"A{len(quarter.right):06}" * (number % 2)
            quarter.right.append(line)
            case = random.choices(list(_CASES), list(_CASES.values()))[0]
            parts = {
                "deliveries": [quantity // 3, quantity - quantity // 3],
                "more": [quantity + 5],
                "returned": [quantity, Decimal(-2)],
                "not billed": [],
            }.get(case, [quantity])
            if keys := {billed(line, part, price + (case == "dearer")).key for part in parts}:
                quarter.truth.append((keys, {line.key}, case, case not in ("dearer", "more")))
        if random.random() < 0.3:
            billed(replace(line, text="Fracht und Verpackung", article=""), Decimal(1), Decimal(85))
        if random.random() < 0.2:
            billed(replace(line, order=f"B-{number + 900_000}"), quantity, price)
    random.shuffle(quarter.left)
    return quarter
