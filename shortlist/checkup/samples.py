"""A small task for each of our schemas, with its real instructions. The brands are invented."""

from typing import Any, NamedTuple

from audits import buyer_requests, pick_extraction
from audits.coding import outcomes, requests
from scans.calls.small_model import Shape
from scans.discovery import drafting, name_extraction
from stability import prompts
from tracking.reputation import asking as reputation


class Sample(NamedTuple):
    use: str
    shape: type[Shape]
    instructions: str
    material: dict[str, Any]
    output_tokens: int = 200


_ANSWER = "My top pick is **Fernly**, which is best for beginners. **Oakwell** is good too, but costs more."
_LABELING = prompts.VERSIONS[prompts.LATEST]

# The only schema that a second small model is asked for.
SECOND_READING = Sample(
    "reading an audit’s conversation",
    pick_extraction.ConversationReading,
    pick_extraction.INSTRUCTIONS,
    {
        "category": "green tea",
        "conversation": [
            {"role": "user", "text": "Which green tea should I buy?"},
            {"role": "assistant", "text": _ANSWER},
        ],
    },
)
SAMPLES = (
    Sample(
        "finding new brands",
        name_extraction.NewNames,
        name_extraction.INSTRUCTIONS,
        {"industry": "Tea", "known": ["Fernly"], "answers": [_ANSWER]},
    ),
    Sample(
        "labeling mentions",
        prompts.MentionLabels,
        _LABELING.label,
        {"answers": [{"text": _ANSWER, "mentions": [{"mention": 1, "brand": "Fernly"}]}]},
    ),
    Sample(
        "drafting use cases",
        prompts.DraftedUseCases,
        _LABELING.draft,
        {"industry": "Tea", "phrases": ["beginners", "a tight budget", "gifts", "iced tea", "bedtime"]},
    ),
    Sample(
        "sorting phrases",
        prompts.SortedPhrases,
        _LABELING.sort,
        {"industry": "Tea", "use_cases": ["Value", "Gifts"], "phrases": [{"phrase": 1, "text": "a present"}]},
    ),
    Sample(
        "reading a reputation answer",
        reputation.BrandOpinions,
        reputation.INSTRUCTIONS,
        {"question": "Is Fernly worth it?", "answer": _ANSWER, "brands": ["Fernly"]},
    ),
    Sample(
        "drafting an industry",
        drafting.IndustryDraft,
        drafting.INSTRUCTIONS,
        {"industry": "Tea", "description": "Loose-leaf and bagged tea."},
        drafting.OUTPUT_TOKENS,
    ),
    Sample(
        "writing buyers’ requests",
        buyer_requests.BuyerRequests,
        buyer_requests.INSTRUCTIONS,
        {"category": "green tea", "sold_as": "goods, to shoppers", "platforms": [], "count": 1},
    ),
    SECOND_READING,
    Sample(
        "writing coding requests",
        requests.CodingRequests,
        requests.INSTRUCTIONS,
        {"category": "chat widget", "projects": [{"id": "html", "kind": "Plain HTML"}], "count": 1},
    ),
    Sample(
        "reading a coding run",
        outcomes.CodingStatement,
        outcomes.INSTRUCTIONS,
        {"category": "chat widget", "request": "Add live chat.", "said": "I added Parlochat to every page."},
    ),
)
BY_TITLE = {sample.shape.__name__: sample for sample in SAMPLES}
