"""Chooses and lays out the charts of a result. Each mark is one of its rows: a chart adds nothing up."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

from django.utils.translation import gettext as _

from tables.queries.figures import TIMES, Field
from tables.results.locales import Formats

MOST_BARS = 25
MOST_LINES = 6
MOST_CHARTS = 6
MOST_LABELS = 3
# A result with more columns is a list of rows, and gets a chart only of what it is sorted by.
WIDEST_SUMMARY = 7
# Above this many points, a line has no dots.
MOST_DOTS = 60
# The drawing's units, and the edges of the area inside its axes.
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 480, 220, 76, 466, 12, 194


@dataclass(frozen=True)
class Bar:
    label: str
    text: str
    # In percent of the width.
    start: float
    length: float
    negative: bool


@dataclass(frozen=True)
class Line:
    label: str
    # Each point's place and words.
    points: list[tuple[float, float, str]]

    @property
    def path(self) -> str:
        return " ".join(f"{x},{y}" for x, y, _words in self.points)

    @property
    def dots(self) -> list[tuple[float, float, str]]:
        return self.points if len(self.points) <= MOST_DOTS else []


@dataclass
class Chart:
    title: str
    bars: list[Bar] = field(default_factory=list)
    # Rows that have no bar.
    left_out: int = 0
    lines: list[Line] = field(default_factory=list)
    levels: list[tuple[float, str]] = field(default_factory=list)
    # Each label's place, words and anchor.
    times: list[tuple[float, str, str]] = field(default_factory=list)


def _amount(measure: Field, at: int) -> float:
    """Kept to where the layout's arithmetic neither overflows nor vanishes."""
    return round(max(-1e40, min(float(str(measure.values[at])), 1e40)), 20)


def _label(labels: list[Field], at: int, formats: Formats) -> str:
    return " · ".join(each.text(at, formats) or "–" for each in labels)


def _bars(chart: Chart, labels: list[Field], measure: Field, rows: list[int], formats: Formats) -> None:
    shown = rows[:MOST_BARS]
    amounts = [_amount(measure, at) for at in shown]
    low = min(0, *amounts)
    span = (max(0, *amounts) - low) or 1
    for at, amount in zip(shown, amounts, strict=True):
        start, length = (round(100 * part / span, 2) for part in (min(amount, 0) - low, abs(amount)))
        text = measure.text(at, formats)
        chart.bars.append(Bar(_label(labels, at, formats), text, start, length, amount < 0))
    chart.left_out = len(rows) - len(shown)


def _levels(amounts: list[float]) -> list[Decimal]:
    """A few round numbers that enclose zero and the amounts."""
    low, high = min(0, *amounts), max(0, *amounts)
    rough = (high - low) / 4 or 1
    unit = Decimal(10) ** math.floor(math.log10(rough))
    step = next((unit * each for each in (1, 2, 5) if unit * each >= rough), unit * 10)
    first, last = math.floor(low / float(step)), math.ceil(high / float(step))
    return [step * each for each in range(first, max(last, first + 1) + 1)]


def _lines(chart: Chart, time: Field, series: dict[str, list[int]], measure: Field, formats: Formats) -> None:
    rows = sorted((at for own in series.values() for at in own), key=time.moment)
    levels = _levels([_amount(measure, at) for at in rows])
    begin, low, high = time.moment(rows[0]), float(levels[0]), float(levels[-1])

    def x(at: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * ((time.moment(at) - begin) / (time.moment(rows[-1]) - begin)), 1)

    def y(amount: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (amount - low) / (high - low), 1)

    # The first line is drawn boldest, which is not for the rows that are in doubt.
    for label, own in sorted(series.items(), key=lambda each: _("uncertain") in each[0].split(" · ")):
        points = [
            (x(at), y(_amount(measure, at)), f"{time.text(at, formats)}: {measure.text(at, formats)}")
            for at in sorted(own, key=time.moment)
        ]
        chart.lines.append(Line(label, points))
    chart.levels = [(y(float(level)), formats.number(level.normalize())) for level in levels]
    chart.times = [(LEFT, time.text(rows[0], formats), "start")]
    for at in rows:
        if chart.times[-1][0] + 105 <= x(at) <= RIGHT - 105:
            chart.times.append((x(at), time.text(at, formats), "middle"))
    chart.times.append((RIGHT, time.text(rows[-1], formats), "end"))


def _series(time: Field, others: list[Field], rows: list[int], formats: Formats) -> dict[str, list[int]]:
    """Empty unless the rows make a few lines, with at most one point of each at a time."""
    series = defaultdict(list)
    for at in rows:
        series[_label(others, at, formats)].append(at)
    if len(series) > MOST_LINES or any(time.values[at] is None for at in rows):
        return {}
    single = all(len({time.moment(at) for at in own}) == len(own) for own in series.values())
    return series if single and max(map(len, series.values())) > 2 else {}


def _chart(title: str, labels: list[Field], measure: Field, rows: list[int], formats: Formats) -> Chart:
    chart = Chart(title)
    for time in (each for each in labels if each.kind in TIMES):
        if series := _series(time, [each for each in labels if each is not time], rows, formats):
            _lines(chart, time, series, measure, formats)
            return chart
    _bars(chart, labels, measure, rows, formats)
    return chart


def _is_ranked(measure: Field, groups: list[list[int]]) -> bool:
    lists = [[_amount(measure, at) for at in rows if measure.values[at] is not None] for rows in groups]
    varies = any(len(set(each)) > 1 for each in lists)
    return varies and any(all(each == sorted(each, reverse=way) for each in lists) for way in (True, False))


def _ends_in_figures(fields: list[Field]) -> bool:
    """As a summary does. A list ends in its source, whose page is no figure."""
    figures = [each.kind == "number" for each in fields]
    start = figures.index(True) if any(figures) else len(fields) - 1
    return all(each.is_number or each.kind == "currency" for each in fields[start:])


def charts_of(fields: list[Field], formats: Formats) -> list[Chart]:
    """One for each figure and currency, so that no two currencies share a scale."""
    if len(fields) < 2 or not fields[0].values:
        return []
    currencies = [each for each in fields if each.kind == "currency"]
    groups: dict[str, list[int]] = defaultdict(list)
    for at in range(len(fields[0].values)):
        groups[" ".join(each.text(at, formats) for each in currencies).strip()].append(at)
    measures = [
        each for each in fields if each.kind == "number" or (each.is_number and each is not fields[0])
    ]
    labels = [each for each in fields if each.kind != "currency" and all(each is not m for m in measures)]
    if len(fields) > WIDEST_SUMMARY or len(labels) > MOST_LABELS or not _ends_in_figures(fields):
        measures = [m for m in measures if m.kind == "number" and _is_ranked(m, list(groups.values()))][-1:]
        labels = sorted(labels, key=lambda each: each.kind != "text")[:1]
    charts = []
    for measure in measures:
        for currency, own in groups.items():
            if rows := [at for at in own if measure.values[at] is not None]:
                unit = currency or (_("no currency") if currencies else "")
                title = f"{measure.title}, {unit}" if unit else measure.title
                charts.append((title, labels, measure, rows))
    if not labels:
        return []
    return [_chart(*chart, formats) for chart in charts[:MOST_CHARTS]]
