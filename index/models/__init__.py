from index.models.allowances import Allowance
from index.models.catalog import (
    Alias,
    Assistant,
    Brand,
    ConfirmedPhrase,
    ExceptionPhrase,
    Industry,
    Listing,
    Question,
    QuestionSet,
    QuestionSetItem,
    StarterRecord,
    Verdict,
)
from index.models.findings import PooledCounts
from index.models.generation import Generation
from index.models.products import CitedPage, Extraction, Feed, NamedProduct, OwnCitation
from index.models.reputation import ReputationAnswer
from index.models.search import SearchWords
from index.models.sources import Searches, SiteLabel
from index.models.windows import (
    Answer,
    Mention,
    PanelMember,
    Recount,
    Result,
    RosterEntry,
    Window,
    Withdrawal,
)

__all__ = [
    "Alias",
    "Allowance",
    "Answer",
    "Assistant",
    "Brand",
    "CitedPage",
    "ConfirmedPhrase",
    "ExceptionPhrase",
    "Extraction",
    "Feed",
    "Generation",
    "Industry",
    "Listing",
    "Mention",
    "NamedProduct",
    "OwnCitation",
    "PanelMember",
    "PooledCounts",
    "Question",
    "QuestionSet",
    "QuestionSetItem",
    "Recount",
    "ReputationAnswer",
    "Result",
    "RosterEntry",
    "SearchWords",
    "Searches",
    "SiteLabel",
    "StarterRecord",
    "Verdict",
    "Window",
    "Withdrawal",
]
