"""What each assistant last said to a reputation question, and what changed since the month before."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.db.models import Q

from index.method.bundle_types import SourceData
from index.method.products.prices import amounts_in
from index.models import Question, ReputationAnswer, Window
from index.text.excerpts import Excerpts, Sentence
from index.text.phrases import listed
from stability.cautions import OTHER

MONTH = timedelta(days=30)
MOST_PRICES = 6
LABELS = {
    "recommended": "Recommended",
    "mixed": "Mixed",
    "not_recommended": "Not recommended",
    "no_opinion": "No opinion",
}


@dataclass
class Said:
    """One assistant's answers to one question, newest first."""

    recent: list[ReputationAnswer]  # of the 30 days that end with its latest answer
    earlier: list[ReputationAnswer]  # of the 30 days that end with the answer before those

    @property
    def answer(self) -> ReputationAnswer:
        return self.recent[0]

    @property
    def opinions(self) -> list[dict[str, object]]:
        """The latest answer's labels, without its words if they are withheld."""
        is_public = self.answer.is_public
        return [
            {
                "name": opinion["name"],
                "label": LABELS[opinion["label"]],
                "quote": opinion["quote"] if is_public else "",
                "cautions": [caution["text"] for caution in opinion["cautions"] if is_public],
                "kinds": listed(sorted({caution["kind"] for caution in opinion["cautions"]} - {OTHER})),
            }
            for opinion in self.answer.opinions or ()
        ]

    @cached_property
    def prices(self) -> list[Sentence]:
        """The sentences that give an amount. They are quoted whole, since it may be a rival's price or a fee."""
        if not self.answer.is_public:
            return []
        excerpts = Excerpts(self.answer.text)
        found = (excerpts.sentence_at(*span) for span, _ in amounts_in(self.answer.text)[: 4 * MOST_PRICES])
        once = {price.before + price.match + price.after: price for price in found if price.match}
        return list(once.values())[:MOST_PRICES]

    @property
    def sources(self) -> list[SourceData]:
        return _cited(self.answer) if self.answer.is_public else []

    @property
    def sites(self) -> str:
        return listed(list(dict.fromkeys(_sites(self.answer)))) if self.answer.is_public else ""

    @cached_property
    def changes(self) -> list[str]:
        """Sentences on what differs between the two months. Answers vary, so each month is taken as a whole."""
        return self.changes_of_opinion + self._changes_of_evidence()

    @cached_property
    def changes_of_opinion(self) -> list[str]:
        labeled = [[answer for answer in month if answer.opinions] for month in (self.earlier, self.recent)]
        before, now = (_brands(month) for month in labeled)
        return [line for slug in now if slug in before for line in _brand_changes(slug, now[slug], *labeled)]

    def _changes_of_evidence(self) -> list[str]:
        shown = [[answer for answer in month if answer.is_public] for month in (self.earlier, self.recent)]
        if not all(shown):
            return []
        return _differences("quotes", _amounts, *shown) + _differences("cites", _sites, *shown)


@dataclass
class Asked:
    question: Question
    said: list[Said]


def reputation_at(window: Window) -> list[Asked]:
    """The questions answered in the 30 days up to this window, as they stood then."""
    usable = window.industry.windows.published().filter(Q(withdrawal=None) | Q(pk=window.pk))
    # Four months hold both periods, even if scans are a month apart.
    windows = usable.filter(pk__lte=window.pk, date__range=(window.date - 4 * MONTH, window.date))
    answers = ReputationAnswer.objects.filter(window__in=windows).order_by("-window", "pk")
    by_ask = defaultdict(list)
    for answer in answers.select_related("window", "question", "member__assistant"):
        by_ask[answer.question.lasting_id, answer.member.assistant_id].append(answer)
    asked: dict[int, Asked] = {}
    for (question, _), own in sorted(by_ask.items()):
        if own[0].window.date > window.date - MONTH:
            recent = _month_of(own)
            said = Said(recent, _month_of(own[len(recent) :]))
            asked.setdefault(question, Asked(said.answer.question, [])).said.append(said)
    return list(asked.values())


def _month_of(answers: list[ReputationAnswer]) -> list[ReputationAnswer]:
    return [answer for answer in answers if answer.window.date > answers[0].window.date - MONTH]


def _brands(answers: Sequence[ReputationAnswer]) -> dict[str, str]:
    return {opinion["slug"]: opinion["name"] for answer in answers[::-1] for opinion in answer.opinions or ()}


def _brand_changes(
    slug: str, name: str, earlier: Sequence[ReputationAnswer], recent: Sequence[ReputationAnswer]
) -> list[str]:
    def kinds(answer: ReputationAnswer) -> Iterable[str]:
        own = (opinion for opinion in answer.opinions or () if opinion["slug"] == slug)
        return {caution["kind"] for opinion in own for caution in opinion["cautions"]} - {OTHER}

    before, now = _usual_label(slug, earlier), _usual_label(slug, recent)
    found = [f"{name} went from “{before}” to “{now}.”"] if before and now and before != now else []
    return found + _differences(f"cautions about {name} on", kinds, earlier, recent)


def _usual_label(slug: str, answers: Sequence[ReputationAnswer]) -> str:
    """The label of most of these answers, or an empty string if none has a majority."""
    labels = [
        given["label"] for answer in answers for given in answer.opinions or () if given["slug"] == slug
    ]
    label, count = Counter(labels).most_common(1)[0]
    return LABELS[label] if 2 * count > len(labels) else ""


def _differences(
    verb: str,
    items_of: Callable[[ReputationAnswer], Iterable[str]],
    earlier: Sequence[ReputationAnswer],
    recent: Sequence[ReputationAnswer],
) -> list[str]:
    """Word what is in most of one month's answers and in none of the other's."""
    before, now = (
        Counter(item for answer in month for item in set(items_of(answer))) for month in (earlier, recent)
    )
    added = sorted(item for item, count in now.items() if 2 * count > len(recent) and item not in before)
    lost = sorted(item for item, count in before.items() if 2 * count > len(earlier) and item not in now)
    return [
        f"It {when} {verb} {listed(items)}." for when, items in (("now", added), ("no longer", lost)) if items
    ]


def _cited(answer: ReputationAnswer) -> list[SourceData]:
    return [source for source in answer.citations if not source.get("retrieved")]


def _amounts(answer: ReputationAnswer) -> Iterable[str]:
    return (amount for _, amount in amounts_in(answer.text))


def _sites(answer: ReputationAnswer) -> Iterable[str]:
    return (source["domain"] for source in _cited(answer) if source["domain"])
