"""The demo's part of the stability study. Its scans are labeled as any scan is."""

from collections.abc import Sequence

from index.models import Industry
from stability import reports, retesting


def finish_stability(industries: Sequence[Industry]) -> None:
    """The retests are only started: the schedule makes their calls once the site is on screen."""
    reports.compute_due()
    for industry in industries:
        retesting.start(subject=industry)
