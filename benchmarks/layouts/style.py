"""How one generated document spells its words, numbers and dates."""

from datetime import date
from decimal import Decimal
from random import Random

from babel.dates import format_date

_DATES = {
    "de": ("dd.MM.yyyy", "dd.MM.yyyy", "dd.MM.yy", "yyyy-MM-dd", "d. MMM yyyy"),
    "en_GB": ("dd/MM/yyyy", "dd MMM yyyy", "dd MMM yy", "dd-MMM-yyyy", "yyyy-MM-dd"),
    "en_US": ("MM/dd/yyyy", "MM/dd/yy", "MMM d, yyyy"),
}
_DATES_WITHOUT_YEAR = {"de": ("dd.MM.", "dd.MM"), "en_GB": ("dd MMM", "d MMM"), "en_US": ("MM/dd", "MMM d")}
_CURRENCIES = {"de": ("EUR", "€"), "en_GB": ("GBP", "£"), "en_US": ("USD", "$")}


class Style(Random):
    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.locale = self.choice(("de", "de", "en_GB", "en_US"))
        self.german = self.locale == "de"
        self.suffix = self.choices((".pdf", ".csv", ".xlsx"), (8, 1, 1))[0]
        self.paged = self.suffix == ".pdf"
        self.currency, self.symbol = _CURRENCIES[self.locale]
        self._separators = self.choice((".,", ".,", ".,", " ,", "_,") if self.german else (",.", ",.", "_."))
        if self.german and self.chance(0.1):
            self.currency, self.symbol, self._separators = "CHF", "CHF", "'."
        self._with_symbol = self.paged and self.chance(0.25)
        self._date = self.choice(_DATES[self.locale])
        self._short_date = self.choice(_DATES_WITHOUT_YEAR[self.locale])

    def chance(self, share: float) -> bool:
        return self.random() < share

    def word(self, german: str, english: str) -> str:
        """One of the wordings, which are separated by bars."""
        return self.choice((german if self.german else english).split("|"))

    def amount(self, lowest: int, highest: int) -> Decimal:
        """Small amounts are as frequent as large ones, and some are round."""
        cents = round(100 * lowest * (highest / lowest) ** self.random())
        return Decimal(cents - cents % 100 * self.chance(0.2)).scaleb(-2)

    def number(self, value: Decimal | int, places: int = 2) -> str:
        spelled = f"{value:,.{places}f}".translate(str.maketrans(",.", self._separators))
        return spelled.replace("_", "")

    def money(self, value: Decimal) -> str:
        if not self._with_symbol:
            return self.number(value)
        if self.german:
            return f"{self.number(value)} {self.symbol}"
        return f"{'-' * (value < 0)}{self.symbol}{self.number(abs(value))}"

    def date(self, day: date, *, year: bool = True) -> str:
        return format_date(day, self._date if year else self._short_date, locale=self.locale)
