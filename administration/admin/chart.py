"""The geometry of the usage chart, which a template draws as SVG."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from administration.usage import Total

HEIGHT = 180
MOST_LABELS = 6


@dataclass(frozen=True)
class Bar:
    day: date
    total: Total
    # Across in per cent, and down from the top in pixels.
    x: float
    width: float
    y: float
    input_height: float
    output_height: float
    labelled: bool

    @property
    def middle(self) -> float:
        return self.x + self.width / 2

    @property
    def input_y(self) -> float:
        return self.y + self.output_height


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    # The height and value of each grid line.
    lines: list[tuple[float, int]]


def chart_of(days: Mapping[str, Total], first: date, last: date) -> Chart:
    """One bar for every day of the period, also those without a call."""
    count = (last - first).days + 1
    highest = max(4, *(total.tokens for total in days.values()), 0)
    unit = 10 ** int(math.log10(highest / 4))
    top = math.ceil(highest / 4 / unit) * unit * 4
    step, scale, bars = 100 / count, HEIGHT / top, []
    for number in range(count):
        day = first + timedelta(number)
        total = days.get(str(day)) or Total("")
        bars.append(
            Bar(
                day,
                total,
                x=(number + 0.15) * step,
                width=0.7 * step,
                y=HEIGHT - total.tokens * scale,
                input_height=total.input_tokens * scale,
                output_height=total.output_tokens * scale,
                labelled=number % math.ceil(count / MOST_LABELS) == 0,
            )
        )
    return Chart(bars, [(HEIGHT - HEIGHT * quarter / 4, top * quarter // 4) for quarter in range(5)])
