"""A comparison of two periods, as the changes page and `compare` show it."""

from collections import defaultdict
from dataclasses import dataclass

from index.method.trends import REFERENCE_SCORE, Comparison, Difference
from index.models import Result, Verdict
from index.text.phrases import count_of, listed
from index.windows.periods import Periods
from shortlist.site.changes import change_text
from shortlist.site.changes.explanation import Explainer, Explanation
from shortlist.site.window_labels import caveats_over, too_few_to_test


@dataclass(frozen=True)
class BrandChange:
    slug: str
    name: str
    difference: Difference
    explanation: Explanation | None  # only for a real change


@dataclass(frozen=True)
class ChangesReport:
    periods: Periods
    comparison: Comparison
    rows: list[BrandChange]  # largest gain first
    unranked: list[BrandChange]  # the same for the named brands that have no score
    not_compared: dict[str, str]  # names by slug
    departures: list[str]  # sentences on the brands that an earlier window scored and the last did not
    detectable_gain: int | None

    @property
    def is_testable(self) -> bool:
        return not too_few_to_test(len(self.comparison.questions))

    @property
    def verdicts(self) -> dict[str, str]:
        return change_text.VERDICTS | ({} if self.is_testable else {"noise": change_text.UNTESTED})

    @property
    def caveats(self) -> list[tuple[str, str]]:
        """Those of the compared windows, and of the questions that both periods share."""
        if not self.comparison.questions:
            return caveats_over(self.periods.windows)
        return caveats_over(self.periods.windows, len(self.comparison.questions))

    @property
    def movers(self) -> list[BrandChange]:
        return sorted(
            (row for row in self.rows if row.explanation), key=lambda row: -abs(row.difference.points)
        )

    @property
    def simulated(self) -> bool:
        return any(window.simulated for window in self.periods.windows)

    @property
    def headline(self) -> str:
        if not self.rows:
            return "These periods cannot be compared"
        clauses = []
        for change, verb in (("up", "gained"), ("down", "lost")):
            if names := [row.name for row in self.movers if row.difference.change == change]:
                clauses.append(f"{listed(names, most=3)} {verb}")
        if not self.is_testable:
            return "These periods share too few questions to test a change"
        if not clauses and any(row.difference.change != "noise" for row in self.unranked):
            return "No ranked brand changed by more than chance explains"
        if not clauses:
            return "No change is more than chance explains"
        return f"{', and '.join(clauses)} more than chance explains"

    @property
    def description(self) -> str:
        before, after = (
            f"{count_of(len(period), 'ranking')} ({change_text.period_dates(period)})"
            for period in (self.periods.before, self.periods.after)
        )
        compared = f"We compared {after} with {before}."
        if self.rows and (left_out := self.comparison.answers_left_out):
            return (
                f"{compared} We left out {count_of(left_out, 'answer')}, because the other period has no answer"
                " from the same assistant to the same question."
            )
        return compared

    @property
    def sensitivity(self) -> str:
        if self.detectable_gain is None:
            return "These periods share too few answers to tell even a large change from chance."
        return (
            f"These periods would usually show a gain of about {self.detectable_gain} points or more, for a brand"
            f" that starts with a score of {REFERENCE_SCORE}. Smaller changes are often missed, and longer periods"
            " show more of them."
        )

    @property
    def why_not_compared(self) -> str:
        if not self.comparison.cells:
            return "No assistant answered the same question in both periods."
        if not self.not_compared:
            return "The later period’s last ranking scored no brand."
        return (
            "The names we look for have changed, and the earlier answers are no longer there to count again."
        )


def build_report(periods: Periods) -> ChangesReport:
    names = periods.brand_names()
    comparison = periods.comparison(list(names))
    differences = comparison.differences()
    explainer = Explainer(comparison, periods.windows)
    rows = [
        BrandChange(slug, name, found, None if found.change == "noise" else explainer.explain(slug))
        for slug, name in names.items()
        if (found := differences.get(slug))
    ]
    return ChangesReport(
        periods=periods,
        comparison=comparison,
        rows=sorted(rows, key=lambda row: -row.difference.points),
        unranked=_unranked(periods, comparison),
        not_compared={slug: name for slug, name in names.items() if slug not in differences},
        departures=_departures(periods),
        detectable_gain=comparison.detectable_gain(),
    )


def _unranked(periods: Periods, scored: Comparison) -> list[BrandChange]:
    """They are tested apart, so that they cannot change what is said of a ranked brand."""
    names = dict(periods.last.results.filter(score=None).values_list("entry__slug", "entry__name"))
    differences = scored.of(names).differences() if names else {}
    rows = [
        BrandChange(slug, name, found, None)
        for slug, name in names.items()
        if (found := differences.get(slug)) and (found.before or found.after)
    ]
    return sorted(rows, key=lambda row: -row.difference.points)


def _departures(periods: Periods) -> list[str]:
    """Says why each brand that had a score in these periods has none at their end, and so is not among the scores."""
    scored = Result.objects.filter(window__in=periods.windows, score__isnull=False)
    scored = scored.exclude(entry__slug__in=scored.filter(window=periods.last).values("entry__slug"))
    names = dict(
        scored.order_by("window__date", "window__sequence").values_list("entry__slug", "entry__name")
    )
    reasons: dict[str, str] = {}
    for entry in periods.last.roster.defer("aliases", "exceptions"):
        reasons |= dict.fromkeys(entry.absorbed, f"merged into {entry.name}")
        has_left = entry.verdict == Verdict.NOT_SHOPIFY
        reasons[entry.slug] = "not on Shopify" if has_left else "awaiting a store check"
    grouped = defaultdict(list)
    for slug, name in names.items():
        grouped[reasons.get(slug, "no longer tracked")].append(name)
    return [
        f"{listed(own)} had a score earlier, but by the end {'were' if own[1:] else 'was'} {reason}."
        for reason, own in grouped.items()
    ]
