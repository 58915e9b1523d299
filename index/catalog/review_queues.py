"""What the latest windows give staff to look at: doubtful matches, and questions that yield no brands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db.models import Count

from index.files.values import MAX_NAME
from index.method.matching import BrandRules, Match, Matcher
from index.method.names import fold
from index.method.questions import question_key
from index.method.results import same_rules
from index.models import Answer, Brand, Mention, Question, Window
from index.text.excerpts import Sentence, sentence_at

EXAMPLES = 3
_NEXT_WORD = re.compile(r"[*_]*([ \xa0-])[*_]*([^\W_]{1,40}(?:['’][^\W_]{1,2})?)(?![^\W_])")


@dataclass
class Doubt:
    """A brand's doubtful matches that go on with the same word."""

    brand: Brand
    phrase: str
    can_except: bool  # false where the name stands alone
    places: list[tuple[Answer, int, int]] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The brand's name or alias that the phrase matched."""
        rules = self.brand.rules()
        for alias in sorted(rules.aliases, key=lambda alias: (alias.strict, -len(alias.text))):
            if Matcher([BrandRules(rules.slug, (alias,))]).mentions(self.phrase):
                return alias.text
        return self.brand.name

    def examples(self) -> list[tuple[Answer, Sentence]]:
        return [
            (answer, sentence_at(answer.text, start, end)) for answer, start, end in self.places[:EXAMPLES]
        ]


@dataclass(frozen=True)
class QuestionWithoutBrands:
    window: Window
    question: Question
    answers: int


def doubts() -> list[Doubt]:
    """Return the doubtful matches, most common first, except those that are confirmed or no longer match."""
    found: dict[tuple[int, str], Doubt] = {}
    for brand, answer, match in _doubtful_matches():
        following = _NEXT_WORD.match(answer.text, match.end)
        phrase = match.text + (following[1].replace("\xa0", " ") + following[2] if following else "")
        if len(phrase) > MAX_NAME:
            phrase, following = match.text[:MAX_NAME], None
        if fold(phrase) not in {fold(phrase.text) for phrase in brand.confirmed_phrases.all()}:
            doubt = found.setdefault((brand.pk, fold(phrase)), Doubt(brand, phrase, bool(following)))
            doubt.places.append((answer, match.start, match.end))
    return sorted(found.values(), key=lambda doubt: (-len(doubt.places), doubt.phrase, doubt.brand.pk))


def _doubtful_matches() -> Iterator[tuple[Brand, Answer, Mention | Match]]:
    latest = list(Window.objects.current().values_list("pk", flat=True))
    mentions = list(
        Mention.objects.filter(doubtful=True, answer__window__in=latest)
        .exclude(answer__text="")
        .select_related("entry__brand", "answer__member", "answer__window__industry")
        .defer("answer__raw", "answer__citations", "answer__usage")
        .order_by("id")
    )
    survivors = [mention.entry.brand.merged_into_id or mention.entry.brand_id for mention in mentions]
    brands = (
        Brand.objects.with_rules().prefetch_related("confirmed_phrases", "listings").in_bulk(set(survivors))
    )
    for mention, pk in zip(mentions, survivors, strict=True):
        brand, answer = brands[pk], mention.answer
        if answer.window.industry_id not in [listing.industry_id for listing in brand.listings.all()]:
            continue
        if same_rules(mention.entry.rules(), brand.rules()):
            yield brand, answer, mention
        else:
            matches = Matcher([brand.rules()]).mentions(answer.text)
            yield from ((brand, answer, match) for match in matches if match.doubtful)


def questions_without_brands() -> list[QuestionWithoutBrands]:
    """Return the questions still in use whose answers in the latest window named no brand of the roster."""
    windows = Window.objects.current().select_related("industry").in_bulk()
    counts = (
        Answer.objects.filter(window__in=list(windows))
        .values("window", "question", "question__text")
        .annotate(named=Count("mentions"), answers=Count("id", distinct=True))
        .filter(named=0)
        .order_by("window", "question")
    )
    in_use: dict[int, dict[str, Question]] = {}
    found = []
    for row in counts:
        window = windows[row["window"]]
        if window.pk not in in_use:
            current = window.industry.current_questions() or window.question_set
            in_use[window.pk] = {question_key(question.text): question for question in current.questions()}
        if question := in_use[window.pk].get(question_key(row["question__text"])):
            found.append(QuestionWithoutBrands(window, question, row["answers"]))
    return found
