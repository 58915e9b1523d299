"""Where a brand is missing from recent answers: which questions, which pages and which assistant."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction

from index.models import RosterEntry, Window
from index.sources.pooling import Pool
from index.sources.readings import PageReading, readings
from index.sources.recent import RECENT, NamedBrand, RecentAnswer, answers_in, recent_windows
from shortlist.site.links import answers_url, window_url
from shortlist.site.ties import tied_beyond

WINNERS = 3  # the rivals listed for a question that a brand lost


@dataclass(frozen=True)
class LostQuestion:
    text: str
    lost: list[tuple[Window, str]]  # each window in which it was lost, with the question's URL there
    asked: int  # windows
    named: int  # answers that name the brand, in the windows in which it was not lost
    answers: int
    winners: list[tuple[NamedBrand, int]]  # with the number of those answers that name each
    tied_with_winners: int


@dataclass(frozen=True)
class AssistantShare:
    name: str
    named: int
    answers: int
    missed: list[tuple[Window, int, str]]  # how many answers named only rivals in a window, and their URL

    @property
    def share(self) -> Fraction:
        return Fraction(self.named, self.answers)


@dataclass(frozen=True)
class NextSteps:
    questions: list[LostQuestion]
    pool: Pool
    pages: list[PageReading]
    weakest: AssistantShare | None  # None unless the assistants differ
    strongest: AssistantShare | None


def next_steps(
    window: Window,
    roster: Collection[RosterEntry],
    own: Collection[int],
    *,
    count: int = RECENT,
    read_by: datetime | None = None,
) -> NextSteps:
    """Looks at the `count` windows up to `window`. `own` holds the ids of the brand and of those merged into it."""
    slugs = recent_windows(window, own=own, count=count)
    windows = list(slugs)
    answers = answers_in(windows)
    shares = sorted(_shares(answers, window, own, slugs), key=lambda share: (share.share, share.name))
    differ = bool(shares) and shares[0].share < shares[-1].share
    pool = Pool(windows, answers, roster, own)
    return NextSteps(
        questions=_lost_questions(answers, window, own),
        pool=pool,
        pages=readings(pool, roster, own, read_by=read_by),
        weakest=shares[0] if differ else None,
        strongest=shares[-1] if differ else None,
    )


def _lost_questions(answers: list[RecentAnswer], latest: Window, own: Collection[int]) -> list[LostQuestion]:
    """Return the questions lost in the latest window and in most of those that asked them, worst first.

    A question is lost in a window when an answer names a rival and none names the brand.
    """
    grouped: dict[str, dict[Window, list[RecentAnswer]]] = defaultdict(lambda: defaultdict(list))
    for answer in answers:
        grouped[answer.question][answer.window].append(answer)
    found = []
    for text, by_window in grouped.items():
        lost = [
            window
            for window, given in by_window.items()
            if any(answer.brands for answer in given) and not any(reply.names(own) for reply in given)
        ]
        if latest not in lost or 2 * len(lost) <= len(by_window):
            continue
        given = [answer for window in lost for answer in by_window[window]]
        winners = Counter(brand for answer in given for brand in answer.brands)
        found.append(
            LostQuestion(
                text=text,
                lost=[
                    (window, window_url("question", window, by_window[window][0].question_id))
                    for window in lost
                ],
                asked=len(by_window),
                named=sum(answer.names(own) for asked in by_window.values() for answer in asked),
                answers=len(given),
                winners=winners.most_common(WINNERS),
                tied_with_winners=tied_beyond(sorted(winners.values(), reverse=True), WINNERS),
            )
        )
    return sorted(found, key=lambda question: (-len(question.lost), -question.winners[0][1]))


def _shares(
    answers: list[RecentAnswer], latest: Window, own: Collection[int], slugs: dict[Window, str]
) -> list[AssistantShare]:
    """Return how often each assistant of the latest window named the brand."""
    grouped = defaultdict(list)
    for answer in answers:
        grouped[answer.assistant].append(answer)
    shares = []
    for slug, given in grouped.items():
        if given[0].window != latest:
            continue
        missed = Counter(answer.window for answer in given if answer.leaves_out(own))
        shares.append(
            AssistantShare(
                name=given[0].assistant_name,
                named=sum(answer.names(own) for answer in given),
                answers=len(given),
                missed=[
                    (window, count, answers_url(window, assistant=slug, without=slugs[window]))
                    for window, count in missed.items()
                ],
            )
        )
    return shares
