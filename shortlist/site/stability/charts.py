"""The geometry of the drift charts. As in shortlist.site.charts, X is in percent and Y in pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from stability.analysis.records import CURVE, MEASURES
from stability.analysis.report_types import AssistantReport, Curve, CurvePoint

HEIGHT = 170
SHIFTS = (0, -2, 2)  # sideways, so that one curve's intervals do not hide another's


class Dot(NamedTuple):
    x: float
    y: float
    top: float
    bottom: float
    gap: str
    rate: CurvePoint


@dataclass(frozen=True)
class Line:
    measure: str
    title: str
    dots: list[Dot]
    steps: list[tuple[Dot, Dot]]


@dataclass(frozen=True)
class DriftChart:
    height: int
    y_ticks: list[tuple[int, float]]
    x_ticks: list[tuple[str, float]]
    lines: list[Line]  # the one that the test and the band are about comes first
    band: tuple[float, float] | None  # its top and its height


def _near_rate(assistant: AssistantReport) -> float | None:
    drift = assistant["drift"]
    return drift["near"]["rate"] if drift and drift["near"] else None


def _ends(point: CurvePoint) -> tuple[float, float]:
    if point["low"] is None or point["high"] is None:
        return point["rate"], point["rate"]
    return point["low"], point["high"]


def drift_charts(assistants: Sequence[AssistantReport], band: float) -> list[DriftChart | None]:
    """Return a chart for each assistant, all on one scale, or None where there is only one point."""
    curves = [
        [curve for curve in (assistant["curve"], *assistant["other_curves"]) if len(curve["points"]) > 1]
        for assistant in assistants
    ]
    nears = [_near_rate(assistant) for assistant in assistants]
    points = [point for own in curves for curve in own for point in curve["points"]]
    values = [value for point in points for value in (point["rate"], *_ends(point))]
    if not values:
        return [None] * len(assistants)
    values += [near + side * band for near in nears if near is not None for side in (-1, 1)]
    # At least 30 points tall, so that a flat curve looks flat.
    top = max(min(math.ceil(10 * max(values)), 10), 3)
    bottom = max(min(math.floor(10 * min(values)), top - 3), 0)
    gaps = [gap for gap in CURVE if any(point["from"] == gap[0] for point in points)]
    across = {least: round(100 * (n + 0.5) / len(gaps), 2) for n, (least, _) in enumerate(gaps)}
    names = {least: f"{least}–{most}" if most else f"{least}+" for least, most in gaps}

    def y(rate: float) -> float:
        return round(HEIGHT * min(max((top - 10 * rate) / (top - bottom), 0), 1), 1)

    def dot(point: CurvePoint, shift: float) -> Dot:
        rate, gap = point["rate"], point["from"]
        low, high = _ends(point)
        return Dot(round(across[gap] + shift, 2), y(rate), y(high), y(low), names[gap], point)

    def line(curve: Curve, shift: float) -> Line:
        dots = [dot(point, shift) for point in curve["points"]]
        return Line(curve["measure"], MEASURES[curve["measure"]], dots, list(pairwise(dots)))

    def chart(own: list[Curve], near: float | None) -> DriftChart:
        return DriftChart(
            height=HEIGHT,
            y_ticks=[
                (10 * tick, y(tick / 10)) for tick in range(top, bottom - 1, -2 if top - bottom > 5 else -1)
            ],
            x_ticks=[(names[least], x) for least, x in across.items()],
            lines=[line(curve, shift) for curve, shift in zip(own, SHIFTS, strict=False)],
            band=None if near is None else (y(near + band), round(y(near - band) - y(near + band), 1)),
        )

    return [chart(own, near) if own else None for own, near in zip(curves, nears, strict=True)]
