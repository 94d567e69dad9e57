"""A bank's export that pays the sample invoices in euros, with a few cases for a person to look at."""

from datetime import date, timedelta
from decimal import Decimal

from ops.demo.samples.catalogue import ACME, BUYER
from ops.demo.samples.sample import INVENTED, Sample

YEAR = 2025
OPENING = Decimal(400_000)
SHORT_BY = Decimal(50)
# The day, the other party, the purpose and what was paid.
Payment = tuple[date, str, str, Decimal]
WITHOUT_INVOICE: list[Payment] = [
    (date(YEAR, 4, 1), "Beispiel Versicherung AG", "Jahresbeitrag Haftpflicht", Decimal("1284.00")),
    (date(YEAR, 6, 30), "Musterbank", "Kontoführung", Decimal("38.70")),
]


def _payments(samples: list[Sample]) -> list[Payment]:
    """Of Acme's invoices, the first is paid short, the next two together, and the last not at all."""
    due = [
        (date.fromisoformat(one["date"]) + timedelta(14), one["seller"], one["number"], Decimal(one["total"]))
        for one in (sample.fields for sample in samples if sample.kind == "invoice" and not sample.password)
        if one["currency"] == "EUR" and one["date"].startswith(str(YEAR)) and not one["credit_note"]
    ]
    short, first, second, *usual, _unpaid = sorted(one for one in due if one[1] == ACME.name)
    paid = [
        (*short[:3], short[3] - SHORT_BY),
        (*second[:2], f"{first[2]} und {second[2]}", first[3] + second[3]),
        *usual,
        *(one for one in due if one[1] != ACME.name),
    ]
    return [(day, party, f"Rechnung {numbers}", amount) for day, party, numbers, amount in paid]


def _german(amount: Decimal) -> str:
    return f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))


def bank_statement(samples: list[Sample]) -> Sample:
    lines = [
        f"Kontoauszug {YEAR}, {BUYER[0]}",
        INVENTED["de"],
        "",
        "Buchungstag;Empfänger;Verwendungszweck;Betrag;Währung;Saldo",
    ]
    balance = OPENING
    for day, party, purpose, amount in sorted([*_payments(samples), *WITHOUT_INVOICE]):
        balance -= amount
        lines.append(f"{day:%d.%m.%Y};{party};{purpose};{_german(-amount)};EUR;{_german(balance)}")
    return Sample(f"bank/kontoauszug-{YEAR}.csv", "statement", "\n".join(lines).encode(), {})
