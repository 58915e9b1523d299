"""Ranks industries and questions for a shopper's words, by BM25 over stems. It knows nothing of the database."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import bm25s
import numpy as np
import Stemmer
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from index.method.english import is_ordinary
from index.text.search_words import words_in

MOST_TERMS = 16
SHORTEST_TYPO, LONG_WORD = 4, 8  # letters; a long word may have two slips
SAME_ROOT = 6  # first letters, as in "pregnant" and "pregnancy", which have different stems
OWN_WEIGHT = 0.5  # of an industry's name, description and questions, against its answers
QUESTION_WEIGHT = 0.2  # of its best question, likewise
NEAR_BEST = 0.25  # other industries are offered if they have this share of the best one's score
AS_GOOD = 0.75  # and their questions, if they have this share
# Plurals that the stemmer does not join to their singulars.
IRREGULAR = {
    "knives": "knife",
    "scarves": "scarf",
    "shelves": "shelf",
    "lenses": "lens",
    "feet": "foot",
    "teeth": "tooth",
}

logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets its own to DEBUG

Scores = NDArray[np.float32]


@dataclass(frozen=True)
class QuestionText:
    id: int
    text: str
    answer_words: Mapping[str, int]


@dataclass(frozen=True)
class IndustryText:
    id: int
    name: str
    description: str
    questions: Sequence[QuestionText]


@dataclass(frozen=True)
class Ranked:
    industries: list[int]  # ids, best first
    questions: list[int]
    is_match: bool  # otherwise no word was found, and the industry is only the one whose name is most alike
    is_complete: bool  # the best industry or question has every word in its own text
    corrected: dict[str, str]  # by the word as typed


def _stems(words: Iterable[str]) -> list[str]:
    stemmer = Stemmer.Stemmer("english", 0)  # threads cannot share one
    return list(stemmer.stemWords([IRREGULAR.get(word, word) for word in words]))


class _Field:
    """One kind of text, with a document for each industry or for each question."""

    def __init__(self, documents: list[list[str]]) -> None:
        self._size, self._bm25 = len(documents), bm25s.BM25(k1=1.2)
        self._known = set(chain.from_iterable(documents))
        if self._known:
            self._bm25.index(documents, show_progress=False)

    def scores(self, stems: Iterable[str]) -> Scores:
        known = [stem for stem in stems if stem in self._known]
        return np.asarray(self._bm25.get_scores(known)) if known else np.zeros(self._size, np.float32)


class Ranker:
    """It never changes once built, so threads can share it."""

    def __init__(self, industries: Sequence[IndustryText]) -> None:
        questions = [question for industry in industries for question in industry.questions]
        self._industry_ids = [industry.id for industry in industries]
        self._question_ids = [question.id for question in questions]
        self._names = [industry.name.casefold() for industry in industries]
        self._industry_of = np.repeat(
            range(len(industries)), [len(industry.questions) for industry in industries]
        )

        about = [words_in(f"{industry.name}. {industry.description}") for industry in industries]
        asked = [words_in(question.text) for question in questions]
        uses = Counter(chain(*about, *asked, *(question.answer_words for question in questions)))
        stem_of = self._stem_of = dict(zip(uses, _stems(uses), strict=True))
        self._phrases = {pair for words in (*about, *asked) for pair in pairwise(words)}
        self._stems = set(stem_of.values())
        self._by_initial: dict[str, list[str]] = defaultdict(list)  # commonest first, which settles a tie
        for word, _ in uses.most_common():
            self._by_initial[word[0]].append(word)

        about, asked = ([[stem_of[word] for word in words] for words in texts] for texts in (about, asked))
        self._about = [set(stems) for stems in about]
        self._asked = [set(stems) for stems in asked]
        self._named = [set(_stems(words_in(industry.name))) for industry in industries]
        # A word's repeats within one question's answers count for less and less.
        answered = [
            [stem_of[word] for word, count in question.answer_words.items() for _ in range(math.isqrt(count))]
            for question in questions
        ]
        own, all_answered = [stems * 3 for stems in about], [list[str]() for _ in industries]
        for place, question_stems, answer_stems in zip(self._industry_of, asked, answered, strict=True):
            own[place] += question_stems
            all_answered[place] += answer_stems
        self._industry_own, self._industry_answers = _Field(own), _Field(all_answered)
        self._question_own, self._question_answers = _Field(asked), _Field(answered)

    def rank(self, text: str, most: int) -> Ranked:
        typed = list(dict.fromkeys(words_in(text)))[:MOST_TERMS]
        if not typed or not self._names:
            return Ranked([], [], is_match=False, is_complete=False, corrected={})
        corrected = {
            word: meant
            for word, stem in zip(typed, _stems(typed), strict=True)
            if stem not in self._stems and (meant := self._respelled(word))
        }
        words = " ".join(corrected.get(word, word) for word in typed).split()
        stems = _stems(words)
        wanted = dict.fromkeys(
            [*stems, *_stems(map("".join, pairwise(words)))]
        )  # "skin care" finds "skincare"

        by_industry = OWN_WEIGHT * self._industry_own.scores(wanted) + self._industry_answers.scores(wanted)
        if not by_industry.any():
            alike = process.extractOne(" ".join(typed), self._names, scorer=fuzz.WRatio)
            return Ranked([self._industry_ids[alike[2] if alike else 0]], [], False, False, {})
        by_question = self._question_own.scores(wanted) + self._question_answers.scores(wanted) / 2
        # One question can be all that an industry says on a subject, so its best counts toward it.
        best_question = np.zeros_like(by_industry)
        np.maximum.at(best_question, self._industry_of, by_question)
        by_industry += QUESTION_WEIGHT * best_question
        industries = _best(by_industry, 3, NEAR_BEST * by_industry.max())
        likely = [place for place in industries if by_industry[place] >= AS_GOOD * by_industry.max()]
        is_offered = np.isin(self._industry_of, likely) & (by_question > 0)
        questions = _best((by_question + by_industry[self._industry_of]) * is_offered, most, 0)

        texts = [self._about[place] for place in industries]
        texts += [self._asked[place] | self._named[self._industry_of[place]] for place in questions]
        return Ranked(
            industries=[self._industry_ids[place] for place in industries],
            questions=[self._question_ids[place] for place in questions],
            is_match=True,
            is_complete=not corrected and any(_holds(held, stems) for held in texts),
            corrected=corrected,
        )

    def _respelled(self, word: str) -> str:
        """Return what an unknown word probably means: another form of it, a word that it misspells, or two words."""
        if len(word) < SHORTEST_TYPO or not word.isalpha():
            return ""
        known = self._by_initial.get(word[0], [])
        if not is_ordinary(word):  # "mold" is no slip for "mild"
            slips = 2 if len(word) >= LONG_WORD else 1
            if found := process.extractOne(word, known, scorer=OSA.distance, score_cutoff=slips):
                return found[0]
        for split in range(3, len(word) - 2):
            if (word[:split], word[split:]) in self._phrases:
                return f"{word[:split]} {word[split:]}"
        if len(word) <= SAME_ROOT or not is_ordinary(word):
            return ""
        return next(
            (other for other in known if other.startswith(word[:SAME_ROOT]) and is_ordinary(other)), ""
        )


def _holds(held: set[str], stems: list[str]) -> bool:
    """Whether a text has every stem, alone or joined to its neighbor."""
    joined = {stem for pair in pairwise(stems) if held.intersection(_stems(["".join(pair)])) for stem in pair}
    return held | joined >= set(stems)


def _best(scores: Scores, most: int, above: float) -> list[int]:
    places = np.flatnonzero(scores > above)
    return [int(place) for place in places[np.argsort(-scores[places], kind="stable")[:most]]]
