"""Formats numbers for display in the active language. A step's data keeps the exact values."""

from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from django.utils.formats import number_format

# A fraction with more decimals than this is taken for the result of a division.
MOST_DECIMALS = 6
SIGNIFICANT_DIGITS = 4


def format_numbers(value: Any) -> Any:
    """Formats each non-integer in the value as text. Integers may be years or ids, and stay as they are."""
    if isinstance(value, dict):
        return {key: format_numbers(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [format_numbers(entry) for entry in value]
    if not isinstance(value, float | Decimal):
        return value
    # A float's digits beyond the fifteenth are noise.
    number = Decimal(f"{value:.15g}") if isinstance(value, float) else value
    if not number.is_finite():
        return str(value)
    if len(f"{number:f}".partition(".")[2].rstrip("0")) > MOST_DECIMALS and isinstance(value, float):
        decimals = max(2, SIGNIFICANT_DIGITS - 1 - number.adjusted())
        number = number.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP)
    digits = f"{number:f}"
    return number_format(digits, force_grouping=True) if "." in digits else digits
