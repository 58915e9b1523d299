"""The geometry of charts. X is in percent and Y in pixels, so text keeps its size at any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from django.utils.html import format_html
from django.utils.safestring import SafeString

LABEL_HEIGHT = 17
AXIS_LABELS = 6
DOTS_UP_TO = 16
SPARK_WIDTH, SPARK_HEIGHT = 60, 18
SPARK_SPAN = 25  # the fewest points that a history line's height stands for, so that wobbles look small


class Point(NamedTuple):
    value: float | None  # None leaves a gap in the line
    url: str = ""  # of the evidence


@dataclass(frozen=True)
class Series:
    label: str
    points: Sequence[Point]


class Mark(NamedTuple):
    """Something that happened, drawn as a numbered line."""

    number: int
    place: float  # among the labels, from 0; a half falls between two
    text: str  # empty if the page explains the number itself


@dataclass
class Line:
    label: str
    style: int
    path: str
    dots: list[tuple[float, float]]
    last: float | None
    label_y: float


@dataclass(frozen=True)
class LineChart:
    """What parts/line_chart.html draws, and the table that says the same."""

    title: str
    across: str
    height: int
    y_ticks: list[tuple[float, float]]  # value, y
    x_ticks: list[tuple[str, float]]  # label, x
    lines: list[Line]
    columns: list[str]
    rows: list[tuple[str, list[Point]]]
    marks: Sequence[Mark]
    mark_lines: list[tuple[str, float]]  # the numbers of the marks at one place, x


def line_chart(
    title: str,
    labels: Sequence[str],
    series: Sequence[Series],
    *,
    across: str = "Date",
    ranks: bool = False,
    height: int = 240,
    marks: Sequence[Mark] = (),
) -> LineChart | None:
    """Lays out a line chart from zero up, or with `ranks` from 1 down. Returns None if it has no line."""
    values = [point.value for line in series for point in line.points if point.value is not None]
    if len(labels) < 2 or not values:
        return None
    ticks = _rank_ticks(max(values)) if ranks else _ticks(max(values))

    def y(value: float) -> float:
        share = (value - ticks[0]) / (ticks[-1] - ticks[0])
        return round(height * (share if ranks else 1 - share), 1)

    xs = [round(100 * n / (len(labels) - 1), 2) for n in range(len(labels))]
    lines = []
    for style, line in enumerate(series):
        ys = [None if point.value is None else y(point.value) for point in line.points]
        if any(place is not None for place in ys):
            lines.append(_line(line, style, xs, ys))
    _spread(lines, height)
    every = math.ceil((len(labels) - 1) / (AXIS_LABELS - 1))
    shown = [0, *range(every, len(labels) - every, every), len(labels) - 1]
    return LineChart(
        title=title,
        across=across,
        height=height,
        y_ticks=[(tick, y(tick)) for tick in ticks],
        x_ticks=[(labels[n], xs[n]) for n in shown],
        lines=lines,
        columns=[line.label for line in series],
        rows=[(label, [line.points[n] for line in series]) for n, label in enumerate(labels)][::-1],
        marks=marks,
        mark_lines=[
            (_numbers(list(together)), round(100 * place / (len(labels) - 1), 2))
            for place, together in groupby(marks, lambda mark: mark.place)
        ],
    )


def _numbers(marks: Sequence[Mark]) -> str:
    return f"{marks[0].number}–{marks[-1].number}" if marks[1:] else str(marks[0].number)


def _line(series: Series, style: int, xs: list[float], ys: list[float | None]) -> Line:
    path, dots = [], []
    for x, before, y, after in zip(xs, [None, *ys], ys, [*ys[1:], None], strict=False):
        if y is not None:
            path.append(f"{'M' if before is None else 'L'}{x} {y}")
            if after is None or len(xs) <= DOTS_UP_TO:
                dots.append((x, y))
    return Line(series.label, style % 5, "".join(path), dots, series.points[-1].value, dots[-1][1])


def _ticks(top: float) -> list[float]:
    top = top or 1
    unit = 10 ** math.floor(math.log10(top / 5))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n * 5 >= top)
    return [round(step * n, 6) for n in range(math.ceil(top / step) + 1)]


def _rank_ticks(worst: float) -> list[float]:
    step = max(1, math.ceil((worst - 1) / 4))
    return [1 + step * n for n in range(max(2, math.ceil((worst - 1) / step)) + 1)]


def _spread(lines: list[Line], height: int) -> None:
    """Move the labels at the lines' ends apart, keeping their order."""
    ordered = sorted(lines, key=lambda line: line.label_y)
    limit = 0.0
    for line in ordered:
        line.label_y = max(line.label_y, limit)
        limit = line.label_y + LABEL_HEIGHT
    limit = height
    for line in reversed(ordered):
        line.label_y = round(min(line.label_y, limit), 1)
        limit = line.label_y - LABEL_HEIGHT


def sparkline(scores: Sequence[float | None]) -> SafeString:
    """Draws a small line of scores, oldest first. Its label gives the same figures."""
    known = [score for score in scores if score is not None]
    if len(known) < 2:
        return SafeString("")
    middle, span = (max(known) + min(known)) / 2, max(max(known) - min(known), SPARK_SPAN)
    xs = [round(SPARK_WIDTH * n / (len(scores) - 1), 1) for n in range(len(scores))]
    ys = [
        None if score is None else round(SPARK_HEIGHT * (0.5 - (score - middle) / span), 1)
        for score in scores
    ]
    line = _line(Series("", [Point(known[-1])]), 0, xs, ys)
    return format_html(
        '<svg class="spark" viewBox="0 0 {} {}" role="img" aria-label="Scores, oldest first: {}">'
        '<path d="{}"/><circle cx="{}" cy="{}" r="2"/></svg>',
        SPARK_WIDTH,
        SPARK_HEIGHT,
        ", ".join("none" if score is None else str(score) for score in scores),
        line.path,
        *line.dots[-1],
    )


def bar(percent: float, interval: Sequence[float] | None = None) -> SafeString:
    """Draws a bar from 0 to 100, with a whisker for an interval. Callers show the number beside it."""
    whisker = interval and format_html(
        '<line x1="{0}%" x2="{1}%" y1="7" y2="7"/><line x1="{0}%" x2="{0}%" y1="4" y2="10"/>'
        '<line x1="{1}%" x2="{1}%" y1="4" y2="10"/>',
        *interval,
    )
    return format_html(
        '<svg class="bar" height="14" aria-hidden="true"><rect class="track" width="100%" height="14"/>'
        '<rect width="{}%" height="14"/>{}</svg>',
        percent,
        whisker or "",
    )
