"""The shape of a stability report, as it is stored and served as JSON. None means "not measurable"."""

from typing import NotRequired, TypedDict

FORMAT = 3  # raise it when the rules change, and the schedule recomputes the stored reports


class Rate(TypedDict):
    rate: float
    low: float | None
    high: float | None
    questions: int  # the units that were resampled: industries, under `by_industry`


class Interval(TypedDict):
    low: float
    high: float
    level: float


class Test(TypedDict):
    """A difference of two rates, with its interval and verdict."""

    verdict: str | None  # None with too few questions
    difference: float | None
    low: float | None
    high: float | None
    questions: int
    level: float
    p: float | None
    stopped: bool  # an earlier Holm step failed, so this verdict was withdrawn


class DriftTest(Test):
    measure: str
    near_days: int | None
    near: Rate | None
    far: Rate
    strict: Interval | None  # a stricter interval, given for a real change
    weak: bool  # the stricter interval includes zero


class Halves(TypedDict):
    """The split-half control: an equivalence test on the first half's figure minus the second's."""

    first: float
    second: float
    within: float
    low: float | None
    high: float | None
    verdict: str | None
    agree: bool | None  # None when there is no verdict, or it is inconclusive


class SplitHalves(TypedDict):
    margin: Halves | None
    drift: Halves | None


class CoreBrand(TypedDict):
    brand: str
    questions: int


class Core(TypedDict):
    every_run: Rate | None  # shares of places
    one_run: Rate | None
    brands_in_most_runs: Rate | None  # shares of the brands that a question ever listed
    brands_in_one_run: Rate | None
    runs: int  # the most that a question had
    fewest_runs: int | None
    brands: list[CoreBrand]


CurvePoint = TypedDict(
    "CurvePoint",
    {
        "from": int,
        "to": int | None,
        "rate": float,
        "low": float | None,
        "high": float | None,
        "questions": int,
        "pairs": int,
    },
)


class Curve(TypedDict):
    measure: str
    points: list[CurvePoint]


class Secondary(TypedDict):
    shortlist_minus_top_choice: Test | None
    shortlist_minus_use_case: Test | None
    shortlist_minus_named: Test | None
    top_choice_drift: DriftTest | None
    use_case_drift: DriftTest | None


class Variant(TypedDict):
    """The rates and both tests, computed again for a robustness check."""

    pairs: int
    repeat: dict[str, Rate | None]
    margin: Test | None
    drift: DriftTest | None


class Robustness(TypedDict):
    by_form: dict[str, Variant]
    without_empty_answers: Variant | None
    second_pass: Variant | None
    all_brands: Variant | None
    by_industry: Variant | None


class LabelShares(TypedDict):
    """Shares of one assistant's labeled answers."""

    shortlist_differs: Rate | None
    with_caution: Rate | None
    top_choice_capped: Rate | None
    cautions: dict[str, int]  # mentions by kind of caution, the most common first


class AssistantReport(TypedDict):
    name: str
    answers: int
    pairs: int
    repeat: dict[str, Rate | None]
    top_choice_stays: Rate | None
    core: dict[str, Core | None]
    baseline: dict[str, Rate | None]
    margin: Test | None
    drift: DriftTest | None
    curve: Curve
    other_curves: list[Curve]  # for the top choice and the use case, where there are labels
    secondary: Secondary
    halves: SplitHalves
    by_model: dict[str, Variant]
    robustness: Robustness | None
    labels: LabelShares | None


class Agreement(TypedDict):
    assistants: list[str]
    pairs: int
    named: Rate | None
    shortlist: Rate | None
    top_choice: Rate | None
    first: Rate | None


class Overlap(TypedDict):
    rate: float
    passes: bool


class BrandCounts(TypedDict):
    name: str
    named: int
    top_choice: int
    one_of_many: int
    generic_mention: int
    cautioned_against: int
    unclassified: int
    use_cases: dict[str, int]


class ClassifierUse(TypedDict):
    model: str
    prompt_version: int
    pinned: str
    reported_models: list[str]
    labels: int


class LabelRetest(TypedDict):
    items: int
    agreement: float
    kappa: float | None
    passes: bool


class AnswerRetest(TypedDict):
    """The shares of relabeled answers whose whole shortlist, and whose top choices, came back the same."""

    items: int
    same_shortlist: float
    same_top_choice: float


class Retests(TypedDict):
    recommendation: LabelRetest | None
    use_case: LabelRetest | None
    answers: AnswerRetest | None


class StabilityReport(TypedDict):
    format: int
    answers: int
    labelled: int
    questions: int
    days: int
    first_day: str | None
    last_day: str | None
    draws: int
    seed: int
    margin: float
    band: float
    assistants: dict[str, AssistantReport]
    agreement: list[Agreement]
    industry_overlap: Overlap | None
    brands: dict[str, BrandCounts]
    # The rest come from the database, so the report on a table file lacks them.
    industry: NotRequired[str]
    study: NotRequired[str]
    simulated: NotRequired[bool]
    windows: NotRequired[list[str]]
    all_windows: NotRequired[int]
    classifiers: NotRequired[list[ClassifierUse]]
    use_cases: NotRequired[dict[str, list[str]]]
    retest: NotRequired[Retests]


def upgrade(report: StabilityReport) -> StabilityReport:
    """Fill in, as unknown, the fields that an older report lacks, so that it shows until it is recomputed."""
    for assistant in report["assistants"].values():
        assistant.setdefault("other_curves", [])
    if report["format"] > 1:
        return report
    if "retest" in report:
        report["retest"]["answers"] = None
    for assistant in report["assistants"].values():
        assistant.update({"robustness": None, "labels": None})
        for core in filter(None, assistant["core"].values()):
            core.update({"brands_in_most_runs": None, "brands_in_one_run": None, "fewest_runs": None})
        for halves in filter(None, (assistant["halves"]["margin"], assistant["halves"]["drift"])):
            halves.update({"low": None, "high": None, "verdict": None, "agree": None})
        secondary = assistant["secondary"]
        drifts = [assistant["drift"], secondary["top_choice_drift"], secondary["use_case_drift"]]
        drifts += [variant["drift"] for variant in assistant["by_model"].values()]
        for drift in filter(None, drifts):
            drift.update({"strict": None, "weak": False})
    return report
