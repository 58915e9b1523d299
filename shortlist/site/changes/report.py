"""A comparison of two periods, as the changes page and `compare` show it."""

from dataclasses import dataclass

from index.method.trends import REFERENCE_SCORE, Comparison, Difference
from index.text.phrases import count_of, listed
from index.windows.periods import Periods
from shortlist.site.changes import change_text
from shortlist.site.changes.explanation import Explainer, Explanation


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
    not_compared: dict[str, str]  # names by slug
    detectable_gain: int | None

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
        if not clauses:
            return "No change is large enough to tell from chance"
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
        not_compared={slug: name for slug, name in names.items() if slug not in differences},
        detectable_gain=comparison.detectable_gain(),
    )
