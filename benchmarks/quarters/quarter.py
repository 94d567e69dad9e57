"""What the generators share: a quarter with its right answer, and its companies."""

from dataclasses import dataclass, field
from random import Random

from tables.matching.engine.items import Item

_SYLLABLES = "bran hol mül kes wag lin dor fel ber rei sau tam ost win kö pfa grü nor har zie stei weiß"
_ENDINGS = ["er", "mann", "ke", "dorf", "berg", "huber", "ling", "feld", "ner", "sen"]
_TRADES = "Stahlhandel Elektrotechnik Bürobedarf Logistik Maschinenbau Services Gebäudereinigung Trading"
_FORMS = ["GmbH", "GmbH & Co. KG", "AG", "e.K.", "Ltd", "KG"]
_SCHEMES = ["RE-2026-{:04}", "{:05}", "2026/{}", "R{:06}", "INV-26-{}", "AR26{:05}", "{}", "F.{:04}.26"]


@dataclass
class Quarter:
    left: list[Item] = field(default_factory=list)
    right: list[Item] = field(default_factory=list)
    # The keys that belong together, with the name of the case and whether they agree.
    truth: list[tuple[set[str], set[str], str, bool]] = field(default_factory=list)


@dataclass
class Company:
    name: str
    iban: str
    currency: str
    scheme: str
    counter: int

    def next_number(self, random: Random) -> str:
        self.counter += random.randint(1, 40)
        return self.scheme.format(self.counter)


def companies(random: Random, count: int) -> list[Company]:
    names: dict[str, None] = {}
    while len(names) < count:
        family = "".join(
            [*random.sample(_SYLLABLES.split(), random.randint(1, 2)), random.choice(_ENDINGS)]
        ).title()
        names[
            " ".join(sorted([family, random.choice(_TRADES.split())], key=lambda word: _place(word, family)))
        ] = None
    return [
        Company(
            f"{name} {random.choice(_FORMS)}",
            f"DE{random.randrange(10**19, 10**20)}",
            "USD" if random.random() < 0.05 else "EUR",
            random.choice(_SCHEMES),
            random.randint(100, 9000),
        )
        for name in names
    ]


def _place(word: str, family: str) -> float:
    """Fixes the order of a name's words, so that no two companies differ in that alone."""
    return Random(word + family).random()
