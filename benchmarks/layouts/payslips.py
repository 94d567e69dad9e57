"""Generated payslips. A row is an earning or a deduction, with the amount as printed."""

from datetime import date
from decimal import Decimal

from benchmarks.layouts.content import Content, Line, Listing
from benchmarks.layouts.goods import cents
from benchmarks.layouts.style import Style

_EARNINGS = (
    "Grundlohn|Überstunden|Nachtzuschlag|Urlaubsgeld|Fahrtkostenzuschuss|Prämie|VWL Arbeitgeber",
    "Regular pay|Overtime|Night shift premium|Holiday pay|Travel allowance|Bonus|Commission",
)
_DEDUCTIONS = (
    "Lohnsteuer|Kirchensteuer|Krankenversicherung|Rentenversicherung|Arbeitslosenversicherung|Pflegeversicherung",
    "Income tax|Social security|Health insurance|Pension plan|Union dues|Student loan",
)


def payslip(style: Style) -> Content:
    word = style.word
    shape = style.choice(("one table", "two columns", "two tables", *["side by side"] * style.paged))
    month, minus = style.randint(2, 12), shape == "one table" and style.chance(0.6)
    labels = {"code": word("Lohnart|LA", "Code")} if shape != "side by side" and style.chance(0.5) else {}
    labels["text"] = word("Bezeichnung|Text", "Description|Item")
    hours = {"quantity": word("Stunden|Menge", "Hours|Units"), "rate": word("Satz|Faktor", "Rate")}
    hours = hours if style.chance(0.6) else {}
    titles = word("Bezüge/Abzüge", "Earnings/Deductions|Payments/Deductions").split("/")
    figures = {"amount": word("Betrag|Monat", "Amount|Current|This period")}
    if shape == "two columns":
        figures = {"credit": titles[0], "debit": titles[1]}
    elif style.chance(0.5):
        figures["year"] = word("Jahreswert|Lfd. Jahr", "YTD|Year to date")

    def printed(value: Decimal, *, deducted: bool) -> dict[str, str]:
        key = ("credit", "debit")[deducted] if shape == "two columns" else "amount"
        return {key: style.money(value), "year": style.money(value * month)}

    rows: list[list[str | Decimal | int | None]] = []
    parts, totals = [], []
    for deducted, names in ((False, _EARNINGS), (True, _DEDUCTIONS)):
        first, *others = names[not style.german].split("|")
        lines, total = [], Decimal(0)
        for index, name in enumerate([first, *style.sample(others, style.randint(1, 5))]):
            cells = {"code": str(1000 + 4000 * deducted + 10 * index), "text": name}
            value = style.amount(15, 300)
            if not deducted and index < 2:
                count, rate = style.randint(2, 20) if index else 160, style.amount(16, 45)
                cells |= {"quantity": style.number(count), "rate": style.number(rate)}
                value = cents(count * rate)
            value *= -1 if deducted and minus else 1
            total += value
            lines.append(Line(cells | printed(value, deducted=deducted)))
            rows.append([name, value])
        label = (
            ("Summe Abzüge", "Total deductions") if deducted else ("Gesamtbrutto", "Gross pay|Total earnings")
        )
        parts.append([*lines, Line({"text": word(*label)} | printed(total, deducted=deducted), "total")])
        totals.append(abs(total))
    if shape in ("one table", "two columns"):
        listings = [Listing(labels | hours | figures, parts[0] + parts[1])]
    else:
        listings = [Listing(labels | hours | figures, parts[0]), Listing(labels | figures, parts[1])]
        in_header = style.chance(0.5)
        for listing, title in zip(listings, titles, strict=True):
            if in_header:
                listing.labels["text"] = title
            else:
                listing.above.append(title)
    net = word("Auszahlungsbetrag|Nettoverdienst", "Net pay")
    listings[-1].below.append((net, style.money(totals[0] - totals[1])))
    return Content(
        word("Kessler Maschinenbau GmbH", "Keller Machine Works"),
        word("Entgeltabrechnung|Lohnabrechnung|Gehaltsabrechnung", "Payslip|Earnings statement|Pay stub"),
        [
            (word("Personalnummer", "Employee number"), str(style.randrange(1000, 9999))),
            (word("Abrechnungsdatum", "Pay date"), style.date(date(2026, month, 28))),
            (word("Steuerklasse", "Tax code"), word("1|3|4", "1257L")),
        ],
        [listings] if shape == "side by side" else [[listing] for listing in listings],
        word("Alle Bezüge und Abzüge", "All earnings and deductions"),
        tuple(word("Bezeichnung,Betrag", "Description,Amount").split(",")),
        rows,
        [shape],
    )
