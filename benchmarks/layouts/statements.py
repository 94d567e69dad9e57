"""Generated bank statements."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from benchmarks.layouts.content import Content, Line, Listing
from benchmarks.layouts.style import Style

_PAYEES = (
    "Stadtwerke Nordheim|Bäckerei Sommer|Hausverwaltung Kranz GmbH|Finanzamt Weststadt|Tankstelle Total Süd"
    "|Funknetz Mobil AG|Versicherung Konkordia|Baumarkt 24|Druckerei Feld & Söhne|Summerland Reisen",
    "Northgate Energy|Corner Bakery 114|Harbor Property Management|City Water Dept|Total Fitness Club"
    "|Skyline Wireless|Oakwell Insurance|Hardware Depot 24|New Balance Outlet|Credit Union Loan",
)
_PAYERS = (
    "Kessler Maschinenbau GmbH|Praxis Dr. Winter|Familienkasse|Hofladen Brandt|Ute Lorenz",
    "Keller Machine Works|Winter Dental Practice|Acorn Payroll|Brandt Farm Shop|Una Lawrence",
)
_PURPOSES = (
    "Rechnung RE-{n}|Kd-Nr. {n} Abschlag|Mandatsreferenz M{n} Gläubiger-ID DE98ZZZ09999999999"
    "|Rechnung {n} vom {day} abzüglich {amount} Skonto|Vertrag {n}|Karte 1 {day} 14:32 Uhr",
    "Invoice INV-{n}|Ref {n}|Card ending 4417 on {day}|Invoice {n} of {day} less {amount} discount"
    "|Confirmation number {n} online banking|ID: {n}",
)


@dataclass
class _Booking:
    day: date
    party: str
    text: str
    amount: Decimal


def statement(style: Style) -> Content:
    return _Statement(style).content()


class _Statement:
    def __init__(self, style: Style) -> None:
        self.style, word = style, style.word
        over_new_year = style.chance(0.25)
        self.start = date(style.randint(2022, 2026), 12 if over_new_year else style.randint(1, 11), 1)
        self.start += timedelta(14 * over_new_year)
        self.end = self.start + timedelta(27)
        signs = ["minus", "plus and minus", "columns", "columns", "mark", "mark column"]
        if style.paged:
            signs += ["trailing"] if style.german else ["sections", "sections", "brackets", "side by side"]
        self.signs = style.choice(signs)
        self.sectioned = self.signs in ("sections", "side by side")
        self.marks = word("S H", "DR CR|D C").split()
        self.has_year = not style.paged or style.chance(0.5)
        self.date_once = style.paged and not self.sectioned and style.chance(0.15)
        self.has_header = not style.paged or self.signs == "columns" or style.chance(0.85)
        self.carries, self.balances_inside = style.chance(0.5), style.paged and style.chance(0.5)
        self.opening = word("Alter Kontostand|Anfangssaldo|Saldo alt", "Opening balance|Beginning balance")
        self.closing = word("Neuer Kontostand|Endsaldo|Saldo neu", "Closing balance|Ending balance")
        self.carry = word("Übertrag", "Balance carried forward|Balance forward")
        self.labels = self._labels()

    def _labels(self) -> dict[str, str]:
        style, word = self.style, self.style.word
        labels = {"date": word("Datum|Buchungstag|Buchung|Bu-Tag", "Date|Posting date|Posted|Trans. date")}
        if not self.sectioned and style.chance(0.4):
            labels["value"] = word("Wert|Valuta|Wertstellung", "Value date")
        labels["text"] = word(
            "Buchungstext|Vorgang|Erläuterung|Verwendungszweck|Text",
            "Description|Details|Transaction details|Particulars|Narrative",
        )
        if self.signs != "side by side" and style.chance(0.2):
            labels["reference"] = word("PN|Beleg|Referenz", "Ref.|Reference|Serial no.")
        if "value" in labels and style.chance(0.3):
            labels["value"] = labels.pop("value")
        if self.signs == "columns":
            pair = word(
                "Soll/Haben|Belastung/Gutschrift|Ausgang/Eingang|Zu Ihren Lasten/Zu Ihren Gunsten",
                "Debit/Credit|Paid out/Paid in|Withdrawals/Deposits|Money out/Money in|Payments/Receipts",
            )
            labels |= list(zip(("debit", "credit"), pair.split("/"), strict=True))[
                :: style.choice((1, 1, -1))
            ]
        else:
            labels["amount"] = word("Betrag|Umsatz", "Amount") + style.choice(("", f" ({style.currency})"))
        if self.signs == "mark column":
            labels["mark"] = "/".join(self.marks)
        if not self.sectioned and style.chance(0.5):
            labels["balance"] = word("Saldo|Kontostand", "Balance|Running balance")
        return labels

    def content(self) -> Content:
        style, word = self.style, self.style.word
        accounts = style.choice((1, 1, 1, 2, 3)) if style.paged else 1
        numbers = [str(style.randrange(10**8, 10**9)) for _ in range(accounts)]
        period = f"{style.date(self.start)} {word('bis|-', 'to|-|through')} {style.date(self.end)}"
        fields = [(word("Zeitraum", "Statement period|Period"), period)]
        fields += [(word("Kontonummer", "Account number"), numbers[0])] * (accounts == 1)
        bands: list[list[Listing]] = []
        bookings: list[_Booking] = []
        for number in numbers:
            count = style.choice((4, 9, 16) if self.signs == "side by side" else (3, 8, 15, 30, 70))
            own = sorted((self._booking() for _ in range(count)), key=lambda booking: booking.day)
            opening = style.amount(200, 30000) * (1 if style.chance(0.85) else -1)
            listed = self._sections(own, opening) if self.sectioned else [[self._ledger(own, opening)]]
            if accounts > 1:
                name = word("Girokonto|Geschäftskonto|Tagesgeldkonto", "Checking account|Savings account")
                listed[0][0].above.insert(0, f"{name} {number}")
            bands += listed
            bookings += own
        traits = {
            f"signs: {self.signs}": True,
            "several accounts": accounts > 1,
            "no year": not self.has_year,
            "no header": not self.has_header,
            "each date once": self.date_once,
        }
        return Content(
            word("Bankhaus Nordheim|Talbank eG", "Fairview Savings Bank|Millbrook Bank"),
            word("Kontoauszug|Kontoauszug Nr. 7|Umsatzübersicht", "Account statement|Your statement"),
            [*fields, (word("Währung", "Currency"), style.currency)],
            bands,
            word("Alle Buchungen|Alle Umsätze", "All transactions"),
            tuple(word("Datum,Buchungstext,Betrag", "Date,Description,Amount").split(",")),
            [[booking.day.isoformat(), booking.party, booking.amount] for booking in bookings],
            [trait for trait, holds in traits.items() if holds],
        )

    def _booking(self) -> _Booking:
        style = self.style
        day, leaves = self.start + timedelta(style.randint(0, 27)), style.chance(0.7)
        party = style.word(*(_PAYEES if leaves else _PAYERS))
        kinds = ("Lastschrift |Überweisung |Kartenzahlung |", "Direct debit |Card payment |Transfer to |")
        text = style.word(*(kinds if leaves else ("Gutschrift |Überweisung |", "Deposit |Transfer from |")))
        text += party
        for _ in range(0 if self.signs == "side by side" else style.choice((0, 0, 1, 1, 2))):
            text += style.choice("\n\n ") + style.word(*_PURPOSES).format(
                n=style.randrange(1000, 999999),
                day=style.date(day - timedelta(3)),
                amount=style.number(style.amount(1, 50)),
            )
        return _Booking(day, party, text, -style.amount(2, 2500) if leaves else style.amount(20, 6000))

    def _signed(self, value: Decimal) -> str:
        plain = self.style.money(abs(value))
        match self.signs:
            case "mark" | "mark column":
                return f"{plain} {self.marks[value >= 0]}"
            case "trailing":
                return plain + "-+"[value >= 0]
            case "plus and minus":
                return "-+"[value >= 0] + plain
            case "brackets" if value < 0:
                return f"({plain})"
        return self.style.money(value)

    def _amount(self, value: Decimal) -> dict[str, str]:
        plain = self.style.money(abs(value))
        if self.signs == "columns":
            return {"debit" if value < 0 else "credit": plain}
        if self.signs == "mark column":
            return {"amount": plain, "mark": self.marks[value >= 0]}
        return {"amount": plain if self.sectioned else self._signed(value)}

    def _balance(self, label: str, value: Decimal) -> dict[str, str]:
        figure = {"balance": self._signed(value)} if "balance" in self.labels else self._amount(value)
        return {"text": label} | figure

    def _cells(self, booking: _Booking) -> dict[str, str]:
        style = self.style
        return self._amount(booking.amount) | {
            "date": style.date(booking.day, year=self.has_year),
            "value": style.date(booking.day + timedelta(style.choice((0, 0, 1, 2))), year=self.has_year),
            "text": booking.text,
            "reference": str(style.randrange(1000, 9999)),
        }

    def _ledger(self, bookings: list[_Booking], opening: Decimal) -> Listing:
        lines, balance, last = [], opening, None
        for booking in bookings:
            balance += booking.amount
            cells = self._cells(booking) | {"balance": self._signed(balance)}
            if self.date_once and booking.day == last:
                del cells["date"]
            last = booking.day
            lines.append(Line(cells, carry=self._balance(self.carry, balance) if self.carries else {}))
        listing = Listing(self.labels, lines, has_header=self.has_header)
        if self.balances_inside:
            dated = self.style.chance(0.5)
            ends = ((0, self.opening, opening, self.start), (len(lines) + 1, self.closing, balance, self.end))
            for at, label, value, day in ends:
                cells = self._balance(label, value) | {
                    "date": self.style.date(day, year=self.has_year) * dated
                }
                lines.insert(at, Line(cells, self.style.choice(("record", "total"))))
        elif self.style.paged:
            listing.above.append(f"{self.opening}: {self._signed(opening)}")
            listing.below.append((self.closing, self._signed(balance)))
        else:
            lines[:] = lines[:: self.style.choice((1, -1))]
            listing.below += [(self.opening, self._signed(opening)), (self.closing, self._signed(balance))]
        return listing

    def _sections(self, bookings: list[_Booking], opening: Decimal) -> list[list[Listing]]:
        style = self.style
        titles = style.choice(
            (
                ("Deposits and additions", "Withdrawals and debits"),
                ("Deposits and other credits", "Payments and other debits"),
                ("Money in", "Money out"),
            )
        )
        summary, listings = [(self.opening, opening)], []
        for title, leaves in zip(titles, (False, True), strict=True):
            own = [booking for booking in bookings if (booking.amount < 0) == leaves]
            total = abs(sum((booking.amount for booking in own), Decimal(0)))
            summary.append((title, total))
            lines = [Line(self._cells(booking)) for booking in own]
            lines.append(Line({"text": f"Total {title.lower()}", "amount": style.money(total)}, "total"))
            listings += [Listing(self.labels, lines, [title], has_header=self.has_header)] * bool(own)
        summary.append((self.closing, opening + sum(booking.amount for booking in bookings)))
        lines = [Line({"text": label, "amount": style.money(value)}) for label, value in summary]
        first = Listing({"text": "", "amount": ""}, lines, ["Account summary"], has_header=False)
        return [[first], *([listings] if self.signs == "side by side" else ([one] for one in listings))]
