"""The shape of an audit's report. It is exported as JSON, so these keys are released names."""

from typing import NotRequired, TypedDict

# A stored turn is passed on whole: its role and text, and any searches, sources and tool calls.
TranscriptEntry = dict[str, object]


class RateData(TypedDict):
    """A share of runs with its 90% interval. The three shares are None without runs."""

    count: int
    runs: int
    requests: int
    rate: float | None
    low: float | None
    high: float | None
    small: bool


class Rates(TypedDict):
    picked: RateData
    considered: RateData


class GroupRates(Rates):
    """The rates for one mode, agent or starter project."""

    id: str
    name: str
    failed: int


class ProductRates(Rates):
    name: str


class Planning(TypedDict):
    came_up: RateData
    mentioned: RateData
    recommended: RateData


class DuelTally(TypedDict):
    won: RateData
    lost: int
    neither: int
    swap_changed: RateData


class RivalTally(DuelTally):
    name: str


class HeadToHead(DuelTally):
    by_rival: list[RivalTally]
    left_out: list[str]  # listed competitors with no finished head-to-head


class Reason(TypedDict):
    reason: str
    runs: list[int]
    head_to_heads: list[int]  # those of `runs` that do not count toward the rates


class Reasons(TypedDict):
    reasons: list[Reason]
    withheld: int
    in_runs: int  # how often it was set aside in the runs that count toward the rates
    in_head_to_heads: int


# Written as a call because "with" is a keyword.
SearchComparison = TypedDict(
    "SearchComparison", {"assistants": list[str], "without": Rates, "with": Rates, "p": float, "verdict": str}
)


class RateChange(TypedDict):
    before: RateData
    now: RateData
    verdict: str | None


class Change(TypedDict):
    since: str
    not_comparable: str | None
    new_models: list[str]
    picked: RateChange
    considered: RateChange


class Agreement(TypedDict):
    readers: list[str]
    second_readers: list[str]
    read_twice: int
    agreed: int


class ProductProblem(TypedDict):
    """A wrong price or a sold-out product in one of the index's answers."""

    problem: str  # price or sold_out
    product: str
    url: str
    evidence: str


class MissedPage(TypedDict):
    """A page that the index's answers cite, and that names rivals but not the product."""

    url: str
    rivals: list[str]
    read_on: str


class Standing(TypedDict):
    """The product's place in the index."""

    industry: str
    window: str
    date: str
    path: str
    rank: int | None
    unranked_because: str | None
    tied: bool
    ranked: int
    score: float | None
    mentions: int
    answers: int
    problems: list[ProductProblem]
    missed_pages: list[MissedPage]


class CheckResult(TypedDict):
    id: str
    result: str
    evidence: str
    fix: str


class SiteResult(TypedDict):
    name: str
    domain: str
    passed: int
    counted: int
    checks: list[CheckResult]


class CitedSite(TypedDict):
    """A site that was cited in runs that picked another product."""

    site: str
    kind: str  # brand, retailer, forum or editorial
    owner: str | None  # the product or competitor whose site it is
    runs: list[int]
    url: str  # its most cited page
    title: str


class NearestPage(TypedDict):
    kind: str  # product or collection
    title: str
    url: str
    shared_words: list[str]


class PagesSearched(TypedDict):
    """The store's pages among which the nearest were looked for."""

    products: int
    collections: int
    is_whole: bool
    skipped: str | None  # why none could be listed


class CheckedSite(TypedDict):
    """One site's check, as it is stored when an audit closes."""

    name: str
    domain: str
    checks: list[CheckResult]
    # Only the audited store has these. `nearest` is keyed by the id of a buyer's request.
    searched: NotRequired[PagesSearched]
    nearest: NotRequired[dict[str, NearestPage]]


class LostQuestion(TypedDict):
    request: str
    runs: list[int]
    picked: int
    winners: list[str]
    winner_picked: int
    page: NearestPage | None


class SkippedAgent(TypedDict):
    name: str
    reason: str


class Fix(TypedDict):
    id: str
    title: str
    fix: str
    evidence: str
    done_by: list[str]


class Outcome(TypedDict):
    id: str
    name: str
    runs: int


class SkippedTool(TypedDict):
    name: str
    nearest: str | None


class CodingFigures(Rates):
    field: list[ProductRates]
    by_agent: list[GroupRates]
    by_starter: list[GroupRates]
    web: SearchComparison | None
    outcomes: list[Outcome]
    not_run: list[SkippedTool]


class TrialData(TypedDict):
    tool: str
    date: str
    request: str
    result: str
    notes: str


class CodeEvidence(TypedDict):
    name: str | None
    role: str
    kind: str
    value: str
    file: str
    line: int
    code: str | None


class CodingRunData(TypedDict):
    starter: str
    starter_name: str
    steps: int
    outcome: str | None
    outcome_name: str | None
    reason: str | None
    evidence: list[CodeEvidence]
    diff: list[str] | None


class UnknownInCode(TypedDict):
    value: str
    runs: list[int]


class Rejection(TypedDict):
    name: str
    reason: str | None


class RunData(TypedDict):
    number: int
    agent: str
    agent_name: str
    model: str
    mode: str
    web: bool
    buyer: str
    request: str
    rival: str | None
    swapped: bool
    status: str
    error: str | None
    picked: str | None
    considered: list[str]
    rejected: list[Rejection]
    came_up: bool | None
    mentioned: bool
    withheld: str | None
    coding: CodingRunData | None
    transcript: list[TranscriptEntry]


class AuditReport(Rates):
    format: int
    product: str
    domain: str | None
    kind: str
    category: str
    competitors: list[str]
    date: str
    status: str
    simulated: bool
    pick_rate: float | None
    considered_rate: float | None
    by_mode: list[GroupRates]
    by_agent: list[GroupRates]
    by_web: list[GroupRates]
    search: SearchComparison | None
    coding: CodingFigures | None
    trials: list[TrialData]
    planning: Planning
    head_to_head: HeadToHead
    field: list[ProductRates]
    leads: bool  # it was picked more often than every other product, by more than chance explains
    rejected: Reasons
    cited: list[CitedSite]
    lost_questions: list[LostQuestion]  # empty for software
    pages_searched: PagesSearched | None
    change: Change | None
    second_reading: Agreement
    index: Standing | None
    sites: list[SiteResult]
    not_run: list[SkippedAgent]
    requests_written_by: str | None
    runs: list[RunData]
    fixes: list[Fix]
    unknown_in_code: list[UnknownInCode]
