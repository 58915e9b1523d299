"""The types of a window's JSON. docs/data.md describes each field."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict


class Trend(TypedDict):
    change: str  # up, down or noise
    windows: int  # on each side
    before: float
    after: float
    interval: list[float]


class UnscoredBrand(TypedDict):
    brand: str
    slug: str
    mentions: int


class RankedBrand(UnscoredBrand):
    rank: int | None
    score: float | None
    average_position: float | None
    questions_hit: int
    previous_rank: int | None
    movement: int | None
    interval: list[float] | None
    rank_interval: list[int] | None
    change: str | None
    by_assistant: dict[str, Mapping[str, float | None]]
    # Method 1 has no trends.
    trend: NotRequired[Trend | None]
    long_trend: NotRequired[Trend | None]


class BrandLists(TypedDict):
    ranking: list[RankedBrand]
    not_on_shopify: list[UnscoredBrand]
    awaiting_check: list[UnscoredBrand]


class DroppedBrand(TypedDict):
    brand: str
    slug: str
    previous_rank: int


class Notice(TypedDict):
    kind: str
    text: str


class NotAsked(TypedDict, total=False):
    not_asked: int  # left out for windows that were published without this count


class AssistantTotals(NotAsked):
    slug: str
    name: str
    models: list[str]
    answers: int
    errors: int
    timeouts: int
    searched: int | None


class MethodVersion(TypedDict, total=False):
    method: int  # left out for method 1


class WindowData(BrandLists, MethodVersion, NotAsked):
    format: int
    industry: str
    window: str
    date: str
    previous: str | None
    kind: str
    simulated: bool
    open: bool
    matcher: int
    question_set: int
    question_count: int
    answers: int
    errors: int
    timeouts: int
    notices: list[Notice]
    assistants: list[AssistantTotals]
    dropped: list[DroppedBrand]
