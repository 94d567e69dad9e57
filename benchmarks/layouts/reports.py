"""Long reports in groups: stock lists, ledgers, payroll journals, asset registers and open items."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal

from benchmarks.layouts.content import Content, Line, Listing
from benchmarks.layouts.style import Style

# A text in German and in English. Bars separate its wordings.
Words = tuple[str, str]
Row = dict[str, str | Decimal | int | None]


@dataclass(frozen=True)
class Domain:
    title: Words
    records: Words
    group: Words
    groups: Words
    # By the key of the column, in printed order. "pair" holds two fields in one cell.
    labels: dict[str, Words]
    texts: Words
    # The label of a detail line under the text.
    detail: Words


_PLACES = (
    "Nord|Süd|Hafen|Altstadt|Flughafen|Westpark|Talstraße|Messe",
    "North|South|Harbour|Old Town|Airport|West Park|Valley Road|Riverside",
)
_DEPARTMENTS = (
    "Vertrieb|Einkauf|Fertigung|Fuhrpark|Labor|Verwaltung|Werkstatt|Kantine",
    "Sales|Purchasing|Production|Fleet|Laboratory|Administration|Workshop|Canteen",
)
_FIRMS = (
    "Brandt KG|Lindner GmbH|Optik Sauer|Hof Eichen|Kranich AG|Weidner Bau|Druckerei Voss|Café Lotte",
    "Brandt Ltd|Linden Inc|Sawyer Optics|Oak Farm|Crane Group|Weaver Homes|Voss Printing|Lotte Cafe",
)
_THINGS = (
    "Drehbank|Regal verzinkt|Kompressor|Hubwagen|Schreibtisch mit Rollcontainer und Kabelkanal|Pumpe|Waage",
    "Lathe|Steel shelf|Compressor|Pallet truck|Desk with drawer unit and cable tray|Pump|Scales",
)
_WORK = (
    "Miete Halle|Wartung Aufzug|Reinigung|Beratung zur Umstellung der Lagerverwaltung|Ersatzteile|Schulung",
    "Hall rent|Lift maintenance|Cleaning|Advice on the change of the stock system|Spare parts|Training",
)
_PEOPLE = ("Jana Albers|Tim Roth|Mira Yilmaz|Ole Brandt|Eva Kern", "Robin Ashby|Tim Rowe|Mira Shah|Owen Hale")
_PAIRS = (("Nordwerk", "Arcus", "Delta Tec", "Helix"), ("A20", "Basic", "X-7", "Vario 3"))

DOMAINS = {
    "stock": Domain(
        ("Bestandsliste|Inventurliste", "Stock list|Inventory report"),
        ("Alle Artikel|Alle Bestände", "All stock items|All articles"),
        ("Lager", "Warehouse"),
        _PLACES,
        {
            "id": ("Artikelnummer", "SKU|Part number"),
            "text": ("Bezeichnung", "Description"),
            "pair": ("Marke / Serie", "Brand / Series"),
            "quantity": ("Bestand|Menge", "On hand|Quantity"),
            "amount": ("Wert|Bestandswert", "Value|Stock value"),
        },
        _THINGS,
        ("Charge", "Batch"),
    ),
    "ledger": Domain(
        ("Kostenstellenjournal|Journal", "General ledger|Journal report"),
        ("Alle Belege|Alle Einträge", "All postings|All journal entries"),
        ("Kostenstelle", "Cost centre"),
        _DEPARTMENTS,
        {
            "id": ("Beleg", "Voucher"),
            "date": ("Datum", "Date"),
            "text": ("Text|Buchungstext", "Memo|Description"),
            "amount": ("Betrag", "Amount"),
        },
        _WORK,
        ("Projekt", "Project"),
    ),
    "payroll": Domain(
        ("Lohnjournal|Personalkostenliste", "Payroll register|Wages report"),
        ("Alle Mitarbeiter", "All employees"),
        ("Abteilung", "Department"),
        _DEPARTMENTS,
        {
            "id": ("Personalnummer", "Employee ID"),
            "text": ("Name", "Name"),
            "date": ("Eintritt", "Hire date"),
            "quantity": ("Stunden", "Hours"),
            "amount": ("Lohn|Gehalt", "Wages|Salary"),
        },
        _PEOPLE,
        ("Tarif", "Grade"),
    ),
    "assets": Domain(
        ("Anlagenverzeichnis", "Fixed asset register"),
        ("Alle Anlagen|Alle Anlagegüter", "All assets"),
        ("Standort", "Site|Location"),
        _PLACES,
        {
            "id": ("Inventarnummer", "Asset ID|Tag"),
            "text": ("Bezeichnung", "Description"),
            "pair": ("Hersteller / Typ", "Make / Model"),
            "date": ("Zugang", "Acquired"),
            "gross": ("Anschaffungskosten", "Original cost"),
            "amount": ("Buchwert", "Book value"),
        },
        _THINGS,
        ("Seriennummer", "Serial"),
    ),
    "open_items": Domain(
        ("Offene Posten|OP-Liste Debitoren", "Open items|Aged receivables"),
        ("Alle offenen Posten", "All open items"),
        ("Debitor|Kunde", "Debtor|Customer"),
        _FIRMS,
        {
            "id": ("Beleg", "Reference"),
            "date": ("Fällig am|Datum", "Due date|Date"),
            "text": ("Text", "Details"),
            "amount": ("Offen|Betrag", "Outstanding|Amount"),
        },
        _WORK,
        ("Sachbearbeiter", "Clerk"),
    ),
}
_SUMMED = ("quantity", "gross", "amount")
_TRAITS = {
    "group totals": 0.7,
    "grand total": 0.6,
    "count": 0.4,
    "group counts": 0.25,
    "continued headings": 0.6,
    "detail lines": 0.3,
    "superseded section": 0.2,
    "summary section": 0.25,
}


class Report:
    """The request names each column as it is printed, so that what is measured is the layout."""

    def __init__(self, domain: Domain, style: Style, records: int) -> None:
        self.domain, self.style, self.records = domain, style, records
        self.grouping = style.choice(("heading rows", "a table for each group", "printed once"))
        self.traits = {name for name, share in _TRAITS.items() if style.chance(share)}
        if not style.paged:
            self.traits.discard("detail lines")
        self.group, self.detail = style.word(*domain.group), style.word(*domain.detail)
        self.labels = {key: style.word(*words) for key, words in domain.labels.items()}
        self.heading = style.choice(("{label}: {name}", "{label}: {name}", "{label} {name}"))
        self.total = style.word("Summe {}|Summe|Zwischensumme", "Total {}|Subtotal|Total for {}")
        self.count = style.word("Anzahl Datensätze|Anzahl der Einträge", "Number of records|Record count")
        self.continued = style.word("{} (Fortsetzung)|{}", "{} (continued)|{} - continued|{}")
        self.prefix, self.number = style.choice(("", "A-", "K25/")), style.randrange(10_000, 50_000)

    def content(self) -> Content:
        style, groups = self.style, self._groups()
        rows = [row for group in groups.values() for row in group]
        listings = self._listings(groups)
        if "grand total" in self.traits:
            listings[-1].lines.append(self._total(style.word("Gesamtsumme", "Grand total"), rows))
        if "count" in self.traits:
            listings[-1].below.append((self.count, str(len(rows))))
        if "summary section" in self.traits:
            listings.insert(style.choice((0, len(listings))), self._summary(groups))
        if "superseded section" in self.traits:
            title = style.word("Frühere Fassung (ungültig)|Archiv 2023", "Superseded list|Archived entries")
            old = [self._line(self._row("")) for _ in range(style.randint(3, 12))]
            listings.append(Listing(self.labels, old, [title]))
        names = [name for label in self.labels.values() for name in label.split(" / ")]
        columns = (self.group, *names, *[self.detail] * ("detail lines" in self.traits))
        return Content(
            style.word("Feldmann Technik GmbH", "Fieldstone Works Ltd"),
            style.word(*self.domain.title),
            [(style.word("Stichtag", "As of"), style.date(date(2025, 12, 31)))],
            [[listing] for listing in listings],
            style.word(*self.domain.records),
            columns,
            [list(row.values()) for row in rows],
            [self.grouping, *sorted(self.traits)],
        )

    def _groups(self) -> dict[str, list[Row]]:
        names = self.domain.groups[not self.style.german].split("|")
        numbered = self.style.chance(0.3) or self.records > 400
        groups: dict[str, list[Row]] = {}
        left = self.records
        while left:
            at = len(groups)
            name = str(4100 + 10 * at) if numbered else names[at]
            size = min(left, self.style.choice((1, 2, 5, 12, 30, 60)))
            size = left if not numbered and at == len(names) - 1 else size
            groups[name] = [self._row(name) for _ in range(size)]
            left -= size
        return groups

    def _row(self, group: str) -> Row:
        style = self.style
        self.number += style.randint(1, 9)
        drawn: dict[str, Row] = {
            "id": {"id": f"{self.prefix}{self.number}"},
            "text": {"text": style.word(*self.domain.texts)},
            "pair": {"first": style.choice(_PAIRS[0]), "second": style.choice(_PAIRS[1])},
            "date": {"date": (date(2025, 1, 1) + timedelta(style.randrange(360))).isoformat()},
            "quantity": {"quantity": style.randint(1, 180)},
            "gross": {"gross": style.amount(9000, 40_000)},
            "amount": {"amount": style.amount(20, 9000)},
        }
        row: Row = {"group": group} | {key: one for name in self.labels for key, one in drawn[name].items()}
        if "detail lines" in self.traits:
            row["detail"] = f"Q{style.randrange(100, 999)}" if style.chance(0.7) else None
        return row

    def _figure(self, key: str, value: object) -> str:
        number = Decimal(str(value))
        return self.style.number(number, 0) if key == "quantity" else self.style.money(number)

    def _line(self, row: Row) -> Line:
        cells = {key: self._figure(key, one) if key in _SUMMED else str(one) for key, one in row.items()}
        if "date" in row:
            cells["date"] = self.style.date(date.fromisoformat(cells["date"]))
        if "first" in row:
            cells["pair"] = f"{row['first']} / {row['second']}"
        if row.get("detail"):
            cells["text"] += f"\n{self.detail}: {row['detail']}"
        return Line(cells | {"group": ""})

    def _total(self, label: str, rows: list[Row]) -> Line:
        sums = {key: sum(Decimal(str(row[key])) for row in rows) for key in _SUMMED if key in self.labels}
        return Line({"text": label} | {key: self._figure(key, one) for key, one in sums.items()}, "total")

    def _listings(self, groups: dict[str, list[Row]]) -> list[Listing]:
        listings = []
        for name, rows in groups.items():
            heading, lines = self.heading.format(label=self.group, name=name), list(map(self._line, rows))
            if "group totals" in self.traits:
                lines.append(self._total(self.total.format(name), rows))
            if "group counts" in self.traits:
                lines.append(Line({"text": f"{self.count}: {len(rows)}"}, "total"))
            if self.grouping == "printed once":
                lines[0].cells["group"] = name
            elif "continued headings" in self.traits:
                lines = [replace(line, continued=self.continued.format(heading)) for line in lines]
            listings.append(Listing(self.labels, lines, [heading]))
        if self.grouping == "a table for each group":
            return listings
        if self.grouping == "printed once":
            return [Listing({"group": self.group} | self.labels, [x for one in listings for x in one.lines])]
        first = next(iter(self.labels))
        lines = [x for one in listings for x in (Line({first: one.above[0]}, "heading"), *one.lines)]
        return [Listing(self.labels, lines)]

    def _summary(self, groups: dict[str, list[Row]]) -> Listing:
        labels = {"text": self.group} | {key: self.labels[key] for key in _SUMMED if key in self.labels}
        lines = [Line(self._total(name, rows).cells) for name, rows in groups.items()]
        return Listing(labels, lines, [self.style.word("Zusammenfassung|Übersicht", "Summary|Overview")])
