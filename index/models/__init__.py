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
from index.models.generation import Generation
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
    "ConfirmedPhrase",
    "ExceptionPhrase",
    "Generation",
    "Industry",
    "Listing",
    "Mention",
    "PanelMember",
    "Question",
    "QuestionSet",
    "QuestionSetItem",
    "Recount",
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
