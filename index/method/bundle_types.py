"""The shape of a bundle as it is written. index.method.verify_format checks one that is read."""

from typing import NotRequired, TypedDict

from index.method.window_types import WindowData


class SourceData(TypedDict):
    """A source of an answer, as `Answer.citations` stores it and a bundle shows it."""

    url: str
    title: str
    domain: str
    retrieved: NotRequired[bool]  # only on a search result that the answer does not cite


class CardData(TypedDict):
    """A product that an app showed with its answer, as `Answer.cards` stores it and a bundle shows it."""

    title: str
    seller: str | None
    price: float | None
    currency: str | None
    url: str | None


class AliasData(TypedDict):
    text: str
    case_sensitive: bool | None
    strict: NotRequired[bool]  # absent before matcher 2


class EntryData(TypedDict):
    slug: str
    name: str
    domain: str | None
    verdict: str | None
    override_reason: str | None
    aliases: list[AliasData]
    exceptions: list[str]
    absorbed: list[str]
    rank: NotRequired[int | None]  # only in the previous window


class QuestionData(TypedDict):
    number: int
    text: str


class AnswerData(TypedDict):
    question: int
    assistant: str
    model: str | None
    searched: bool | None
    asked_at: str | None
    sha256: str
    text: str | None
    citations: list[SourceData] | None
    cards: NotRequired[list[CardData] | None]  # absent if the answer is from before cards were kept


class MentionData(TypedDict):
    question: int
    assistant: str
    slug: str
    position: int
    text: str | None
    start: int
    end: int
    doubtful: bool


class PreviousAnswer(TypedDict):
    question: str
    assistant: str
    brands: list[str]


class PreviousWindow(TypedDict):
    window: str
    open: bool
    matcher: int
    roster: list[EntryData]
    answers: list[PreviousAnswer]


class PackedAssistant(TypedDict):
    """See index.method.trends_format."""

    answered: str
    named: dict[str, str]
    unknown: list[str]


class PackedWindow(TypedDict):
    window: str
    assistants: dict[str, PackedAssistant]


class HistoryData(TypedDict):
    questions: list[str]
    windows: list[PackedWindow]


class BundleData(WindowData):
    roster: list[EntryData]
    questions: list[QuestionData]
    answer_records: list[AnswerData]
    mentions: list[MentionData]
    previous_window: PreviousWindow | None
    history: NotRequired[HistoryData]  # absent in method 1
    sha256: NotRequired[str]  # of all the rest, so it is added last
