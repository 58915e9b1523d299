"""A window's answers laid out by question and assistant, with the brands that each named."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from index.method.bundle_types import SourceData
from index.method.tally import one_decimal
from index.models import Answer, Mention, PanelMember, Question, RosterEntry, Window
from index.text.domains import registrable
from shortlist.site.links import window_url


@dataclass(frozen=True)
class GridCell:
    """One question put to one assistant."""

    question: Question
    member: PanelMember
    answer: Answer | None  # None after an error or a time-out
    mentions: list[Mention]
    window: Window

    @cached_property
    def url(self) -> str:
        return window_url("answer", self.window, self.question.pk, self.member.slug)

    @property
    def is_public(self) -> bool:
        return bool(self.answer and self.answer.is_public)

    @property
    def citations(self) -> list[SourceData]:
        """The sources that the answer cites."""
        return [source for source in self._public_sources if not source.get("retrieved")]

    @property
    def retrieved(self) -> list[SourceData]:
        """The search results that the assistant was given but did not cite."""
        return [source for source in self._public_sources if source.get("retrieved")]

    @property
    def _public_sources(self) -> list[SourceData]:
        """Pages must read sources only through this, so that none shows those that are not public."""
        return self.answer.citations if self.answer and self.is_public else []

    @cached_property
    def retrieved_domains(self) -> set[str]:
        return {registrable(domain) for source in self.retrieved if (domain := source.get("domain"))}

    @cached_property
    def domains(self) -> set[str]:
        return {domain for citation in self.citations if (domain := citation.get("domain"))}

    @cached_property
    def sites(self) -> set[str]:
        """The cited domains, with each subdomain under its site."""
        return set(map(registrable, self.domains))

    def mention_of(self, slug: str) -> Mention | None:
        return next((mention for mention in self.mentions if mention.entry.slug == slug), None)


@dataclass(frozen=True)
class Pick:
    """A brand, and its mentions in the answers to one question."""

    entry: RosterEntry
    mentions: list[Mention]


@dataclass(frozen=True)
class GridRow:
    """One question put to the whole panel."""

    number: int
    question: Question
    cells: list[GridCell]
    window: Window

    @cached_property
    def url(self) -> str:
        return window_url("question", self.window, self.question.pk)

    @cached_property
    def answered(self) -> list[GridCell]:
        return [cell for cell in self.cells if cell.answer]

    @cached_property
    def picks(self) -> list[Pick]:
        """Returns the brands named, ordered by how many assistants named them and then by how early."""
        picks: dict[str, Pick] = {}
        for mention in (mention for cell in self.cells for mention in cell.mentions):
            picks.setdefault(mention.entry.slug, Pick(mention.entry, [])).mentions.append(mention)
        return sorted(
            picks.values(),
            key=lambda pick: (-len(pick.mentions), sum(m.position for m in pick.mentions), pick.entry.slug),
        )

    @cached_property
    def agreed(self) -> list[Pick]:
        """Returns the brands named in every answer, if there are at least two answers."""
        return [pick for pick in self.picks if len(pick.mentions) == len(self.answered) > 1]


class Evidence:
    """A window's answers as a grid of questions by assistants. `question_id` loads just one row's answers.

    A window's own pages keep the names that it was published with. Pages about brands as they are now ask for
    `current_names`, so that a renamed brand has one name throughout.
    """

    def __init__(
        self, window: Window, question_id: int | None = None, *, current_names: bool = False
    ) -> None:
        self.panel = list(window.panel.select_related("assistant"))
        roster = window.roster.defer("aliases", "exceptions", "absorbed")
        if current_names:
            roster = roster.select_related("brand")
            for entry in roster:
                entry.name = entry.brand.name
        self.roster = {entry.slug: entry for entry in roster}
        stored = window.answers.defer("raw", "usage")
        if question_id is not None:
            stored = stored.filter(question=question_id)
        answers = {(answer.question_id, answer.member_id): answer for answer in stored}
        entries = {entry.pk: entry for entry in self.roster.values()}
        mentions = defaultdict(list)
        for mention in Mention.objects.filter(answer__in=stored.values("pk")):
            mention.entry = entries[mention.entry_id]
            mentions[mention.answer_id].append(mention)

        def cell(question: Question, member: PanelMember) -> GridCell:
            if answer := answers.get((question.pk, member.pk)):
                answer.member = member
            return GridCell(question, member, answer, mentions[answer.pk] if answer else [], window)

        self.questions = [
            GridRow(number, question, [cell(question, member) for member in self.panel], window)
            for number, question in enumerate(window.question_set.questions(), 1)
        ]

    @property
    def answered(self) -> list[GridCell]:
        return [cell for asked in self.questions for cell in asked.answered]


@dataclass(frozen=True)
class Source:
    domain: str
    answers: int
    percent: float


def cited(cells: Iterable[GridCell]) -> list[Source]:
    """The sites of the public answers among these, most cited first. An answer counts once for each."""
    public = [cell for cell in cells if cell.is_public]
    return _count_domains([cell.sites for cell in public])


def retrieved(cells: Iterable[GridCell]) -> list[Source]:
    """Like `cited`, for the search results that answers were given but did not cite."""
    return _count_domains([cell.retrieved_domains for cell in cells if cell.is_public])


def _count_domains(per_answer: list[set[str]]) -> list[Source]:
    counts = Counter(domain for domains in per_answer for domain in domains)
    return [
        Source(domain, count, one_decimal(100 * count, len(per_answer)))
        for domain, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    ]
