"""The buyer requests that a store lost, each with the page of the store that comes nearest to answering it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from audits import figures
from audits.buyer_requests import stems
from audits.models import Run
from audits.report_types import LostQuestion, NearestPage
from audits.subjects import Subject
from index.method.names import fold

if TYPE_CHECKING:
    from audits.sitecheck.reports import StorePage

TITLE_WEIGHT = 3  # a word in a title, type or tag, against one in a description
DESCRIPTION_WORDS = 3  # that a page must share with a request, if its title shares none
# Words that any request or page may have, whatever it is about.
_FILLER = """
about after all also and any anything are ask been before best better brand but buy can choice choose collection could
couple day does each easy end every family few find first for from get give good great has have help her here him his
home house how into its just keep life like little live look looking lot made make many more most much need new not
now off one only option other our out over own pick plan please prefer product really recently recommend review shop
shopping should some something store such suggest suit take than that the their them then there these they thing this
time too top try two use very want was way week well what when where which while who why will with work would year you
your
"""
_IGNORED = frozenset(stems(_FILLER))
_WORD = re.compile(r"\b(?:(?:no|not|without|avoid) (?:an? |any )?(\w+)|(\w+)[- ]free\b|(\w+))")


def lost_questions(runs: Sequence[Run], name: str, nearest: Mapping[str, NearestPage]) -> list[LostQuestion]:
    """Returns the requests on which another product was picked more often, the widest loss first."""
    numbers = {run.pk: number for number, run in enumerate(runs, 1)}
    by_request = defaultdict(list)
    for run in figures.contested_runs(runs):
        by_request[run.request_id].append(run)
    found: list[LostQuestion] = []
    for request, own in by_request.items():
        spellings = {fold(run.picked): run.picked for run in own if run.picked}
        picks = Counter(fold(run.picked) for run in own if run.picked)
        most = max(picks.values(), default=0)
        if most > picks[fold(name)]:
            found.append(
                {
                    "request": own[0].request.text,
                    "runs": [numbers[run.pk] for run in own],
                    "picked": picks[fold(name)],
                    "winners": sorted(spellings[rival] for rival, count in picks.items() if count == most),
                    "winner_picked": most,
                    "page": nearest.get(str(request)),
                }
            )
    return sorted(found, key=lambda lost: lost["picked"] - lost["winner_picked"])


class PageFinder:
    """Finds the page that shares the most telling words with a request. A rare word tells more."""

    def __init__(self, pages: Sequence["StorePage"], subject: Subject) -> None:
        self._category = _terms(subject.category).keys()
        self._ignored = {*self._category, *_terms(subject.product.name)}
        self._pages = [
            (page, _terms(f"{page.title} {page.labels}").keys(), _terms(page.description).keys())
            for page in pages
        ]
        self._pages_with = Counter(
            term for _, titled, described in self._pages for term in titled | described
        )

    def nearest(self, request: str) -> NearestPage | None:
        """Returns None if no page shares enough with the request, beyond the category and the store's name."""
        asked = {term: word for term, word in _terms(request).items() if term not in self._ignored}
        best: tuple[float, NearestPage] | None = None
        for page, titled, described in self._pages:
            shared = [term for term in asked if term in titled or term in described]
            if titled.isdisjoint(shared) and len(shared) < DESCRIPTION_WORDS:
                continue
            score = sum(self._rarity(term) * (TITLE_WEIGHT if term in titled else 1) for term in shared)
            score += not titled.isdisjoint(self._category)  # a mattress before a pillow, if all else is equal
            if not best or score > best[0]:
                words = [asked[term] for term in shared]
                best = score, {"kind": page.kind, "title": page.title, "url": page.url, "shared_words": words}
        return best[1] if best else None

    def _rarity(self, term: str) -> float:
        return math.log(1 + len(self._pages) / self._pages_with[term])


def _terms(text: str) -> dict[str, str]:
    """Maps the stem of each word that could matter to its wording. "No latex" matches "latex-free", not "latex"."""
    terms = {}
    for match in _WORD.finditer(text[:2000].casefold()):
        word = match[1] or match[2] or match[3]
        if len(word) > 2 and word.isalpha() and (stem := stems(word)[0]) not in _IGNORED:
            terms[stem if match[3] else f"no {stem}"] = match[0]
    return terms
