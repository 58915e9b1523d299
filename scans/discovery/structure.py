"""Guesses brands without a model, from how answers are laid out and capitalized.

A recommendation is a capitalized phrase that leads a list item, heading, cell or link, and its brand is the
phrase's first word or few. The window's other answers help to rule out labels, which also appear in
lowercase, and product lines and features, which usually follow other words.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from index.catalog.name_forms import TRADE_WORDS
from index.method.english import TITLES, is_everyday_phrase, is_ordinary
from index.method.matching import BrandRules, Matcher
from index.method.names import parse
from index.method.reading import cited_addresses
from index.text.domains import site_of
from scans.discovery.capitalized_phrases import JOINS, Outline, Phrase
from scans.discovery.names import host_label, is_outlet, is_run_of_outlets, key_of, most_common, word_list

MAX_NAME_WORDS = 3
MIN_LEADING_SHARE = 0.2  # the share of a name's appearances in which it leads
_PARTICLES = TITLES | {"the", "la", "le", "el", "de", "san", "santa", "van", "von", "american"}
_JOINS = JOINS | {"for", "but"}
_PREPOSITIONS = frozenset({"against", "without", "beyond"})  # a name never ends with one
_DESCRIBES = re.compile(r"(it(y|ies)|ing|ions?|ness|ments?|ble|ed|ive|ly|less|ous|ful|est|ic|al|proof|free)$")
_FIGURE_IN_A_NAME = re.compile(r"\d[a-z]{4,}|[a-z]{3,}\d")
_ROMAN_NUMERAL = re.compile(r"(?=[IVX])X{0,3}(IX|IV|V?I{0,3})")
_SURNAME = re.compile(
    r"[A-Z][a-z]{2,}(s[eo]n|mann?|berg|stein|sk[iy]|ez|ford|ley|ton|[dkmnt]s)|Mc[A-Z][a-z]+"
)
_MODEL_NUMBER = re.compile(r"[A-Z]{1,3}-?\d\d")


@dataclass(frozen=True)
class _Use:
    answer: int
    outline: Outline
    phrase: Phrase
    beside_known: bool  # in a series with a known brand

    @property
    def words(self) -> tuple[str, ...]:
        return self.phrase.words


def guess_brands(
    texts: Sequence[str], known: Sequence[BrandRules], questions: Sequence[str] = ()
) -> list[str]:
    """Return the names that may be new brands, as the answers spell them."""
    window = _Window(texts, known, questions)
    names = (_spelling(uses, count) for uses, count in window.names() if window.is_brand(uses, count))
    return list({key_of(name): name for name in names if not is_outlet(name)}.values())


def _spelling(uses: list[_Use], count: int) -> str:
    spellings = [use.outline.written(use.phrase, count) for use in uses]
    return most_common(
        [spelling for spelling in spellings if not spelling.endswith(("'s", "’s"))] or spellings
    )


def _stem(word: str) -> str:
    return word.lower().removesuffix("'s").replace("-", "")


def _parts(word: str) -> list[str]:
    return word.lower().removesuffix("'s").replace("'", "").split("-")


def _is_plain(word: str) -> bool:
    """Whether it is an English word, or several joined by hyphens: Budget-Friendly."""
    return word in JOINS or all(is_ordinary(part) or part.isdigit() for part in _parts(word))


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _is_label(word: str) -> bool:
    first, *rest = _parts(word)
    is_adjective = bool(rest) and (first == "non" or (is_ordinary(rest[-1]) and _DESCRIBES.search(rest[-1])))
    is_derived = not is_ordinary(first) and is_ordinary(re.sub("(?:i?est|ability)$", "", first))  # Warmest
    return bool(is_adjective) or is_derived or parse(word).letters in word_list("labels")


def _is_publication(words: Sequence[str]) -> bool:
    """Whether a whole phrase is named like a publication: Steepwell Magazine."""
    return 1 < len(words) <= 4 and words[-1].lower() in word_list("publications")


def _person_name_length(words: Sequence[str]) -> int:
    """Return how many of the words are a person's name, such as Rebecca Thorne or Dr. Miriam Oxbury, or 0."""
    start = int(words[0].lower() in TITLES)
    if len(words) < start + 2:
        return 0
    given, surname = words[start : start + 2]
    if not (surname.isalpha() and surname[0].isupper()) or surname.isupper() or _is_label(surname):
        return 0
    if given.lower() in word_list("given_names"):
        return start + 2
    are_coined = given.istitle() and given.isalpha() and not _is_plain(given) and not _is_plain(surname)
    return start + 2 if are_coined and _SURNAME.fullmatch(surname) else 0


class _Window:
    def __init__(self, texts: Sequence[str], known: Sequence[BrandRules], questions: Sequence[str]) -> None:
        self.known = Matcher(known)
        self.hosts = {host_label(site_of(address)) for text in texts for address in cited_addresses(text)}
        self.uses: dict[str, list[_Use]] = defaultdict(list)  # by first word
        self.sources: Counter[str] = Counter()  # how often each first word begins a credit
        # Both hold words and pairs of words.
        self.appearances: Counter[tuple[str, ...]] = Counter()
        self.lower_case: set[tuple[str, ...]] = set()
        for question in questions:
            self._note_case(parse(question).words)
        for answer, text in enumerate(texts):
            outline = Outline(text)
            stems = list(map(_stem, outline.words))
            self.appearances.update([*zip(stems), *pairwise(stems)])
            self._note_case(outline.words)
            self._note_phrases(answer, outline)

    def _note_case(self, words: Sequence[str]) -> None:
        for word in filter(str.islower, words):
            self.lower_case.update(zip([_stem(word), *_parts(word)]))
        # The first of a pair may owe its capital to the sentence.
        self.lower_case.update((_stem(one), _stem(two)) for one, two in pairwise(words) if two.islower())

    def _note_phrases(self, answer: int, outline: Outline) -> None:
        known = set(filter(self._begins_with_known, outline.phrases))
        series = [
            pair for pair in pairwise(outline.phrases) if known & set(pair) and outline.in_series(*pair)
        ]
        beside_known = {phrase for pair in series for phrase in pair}
        for phrase in outline.phrases:
            if phrase.is_source or _is_publication(phrase.words):
                self.sources[_stem(phrase.words[0])] += 1
                continue
            forms = [phrase]
            if phrase.words[0] == "The" and len(phrase.words) > 1:  # which may or may not be part of the name
                start = phrase.ends[1] - len(phrase.words[1])
                forms.append(replace(phrase, words=phrase.words[1:], start=start, ends=phrase.ends[1:]))
            if phrase not in known and not any(map(self._begins_with_known, forms[1:])):
                for form in forms:
                    self.uses[_stem(form.words[0])].append(
                        _Use(answer, outline, form, phrase in beside_known)
                    )

    def _begins_with_known(self, phrase: Phrase) -> bool:
        return any(match.start == 0 for match in self.known.mentions(" ".join(phrase.words[:6])))

    def is_common(self, *words: str) -> bool:
        """Whether this window uses them as words, not as a name."""
        if len(words) > 1:
            pair = tuple(map(_stem, words[:2]))
            ends_in_label = _is_label(words[1]) and not is_everyday_phrase(pair)  # Card Type, but not Made In
            return words[1].lower() not in _JOINS and (pair in self.lower_case or ends_in_label)
        return _is_plain(words[0]) and all(
            not part.isalpha()
            or part in word_list("labels")
            or not self.lower_case.isdisjoint(zip([part, part.removesuffix("s"), f"{part}s"]))
            for part in _parts(words[0])
        )

    def names(self) -> Iterator[tuple[list[_Use], int]]:
        """Yield the phrases that begin with each name, and that name's length in words."""
        for first, uses in self.uses.items():
            word = uses[0].words[0]
            if _is_label(word) or _ROMAN_NUMERAL.fullmatch(word) or self.sources[first] > len(uses):
                continue
            # "Meadow's" is only the beginning of a name, unless it also stands alone.
            is_incomplete = _is_plain(word) and all(
                use.words[0].endswith("'s") and len(use.words) > 1 for use in uses
            )
            if first not in _PARTICLES and not is_outlet(word) and not is_incomplete:
                products = {use.words[1] for use in uses if self._heads_product(use, 1)}
                if not self.is_common(word) or len(products) > 1:
                    yield uses, self._length(uses, 1)
                    continue
            groups = defaultdict(list)
            for use in uses:
                if len(use.words) > 1 and (first != "the" or self._needs_article(use.words[1])):
                    groups[_stem(use.words[1])].append(use)
            yield from ((group, self._length(group, 2)) for group in groups.values())

    def _needs_article(self, word: str) -> bool:
        """Whether "The" is part of the name, as in The Ordinary but not in The Fernly Cloud."""
        return _is_plain(word) and self.appearances["the", _stem(word)] == self.appearances[_stem(word),]

    def _length(self, uses: list[_Use], least: int) -> int:
        """Return how many of the words that these phrases share are the name."""
        shared = 0
        for column in zip(*(use.words[:MAX_NAME_WORDS] for use in uses), strict=False):
            if shared >= least and (len(set(map(_stem, column))) > 1 or _has_digit(column[0])):
                break
            shared += 1
        words = uses[0].words[:shared]
        for count in range(least, shared + 1):
            if parse(" ".join(words[:count])).letters in self.hosts:
                return count
        if shared == MAX_NAME_WORDS and words[-1].lower() in word_list("businesses"):
            return shared  # Orrin Vale Provisions
        if (length := _person_name_length(words)) >= least:
            return length
        if shared == MAX_NAME_WORDS and words[1].lower() in _JOINS | _PREPOSITIONS:
            return shared
        if shared <= least or words[least].lower() in _JOINS:
            return least
        if words[0].endswith("'s"):  # Odalie's Roastery
            return 2
        if len(words[least]) == 1:  # Fernly Q
            return least + 1
        alone = [use for use in uses if len(use.words) == shared and not use.phrase.priced]
        ends_in_product = (
            shared == MAX_NAME_WORDS and least == 1 and not _is_plain(words[0])
        )  # Pipwick Travel Mug
        if alone and (words[-1].lower() in TRADE_WORDS or (len(alone) == len(uses) and not ends_in_product)):
            return shared
        # Two words that begin several different titles
        varied = len({use.words[2:3] for use in uses}) > 1
        return 2 if least == 1 and _is_plain(words[0]) and varied and not self.is_common(words[1]) else least

    def is_brand(self, uses: list[_Use], count: int) -> bool:
        words = uses[0].words[:count]
        stems = tuple(map(_stem, words))
        if len("".join(stems)) < 2 or stems[-1] in _JOINS | _PREPOSITIONS:
            return False
        if any(map(is_run_of_outlets, words)) or (
            _is_plain(words[0]) and _ROMAN_NUMERAL.fullmatch(words[-1])
        ):
            return False  # the second is a heading: Part III
        if _has_digit(stems[0]) and not _FIGURE_IN_A_NAME.fullmatch(stems[0]):
            return False
        if any(use.beside_known and len(use.words) == count for use in uses) and not self.is_common(*words):
            return True
        leads = [use for use in uses if use.phrase.leads]
        if not leads or len(leads) < MIN_LEADING_SHARE * self.appearances[stems[:2]]:
            return False
        if any(self._heads_product(use, count) for use in leads):
            return True
        if count > 1 and _person_name_length(words) == count and any(len(use.words) > count for use in leads):
            return True
        if self.is_common(*words) or stems[:2] in self.lower_case:
            return False
        if count == 2 and words[0].endswith("'s") and any(_is_product_title(use, count) for use in leads):
            return True  # Meadow's Gift Green K2
        alone = {use.answer for use in leads if len(use.words) == count}
        if not _is_plain(words[0]) or stems[0] in _PARTICLES:
            is_acronym = words[0].isupper() and len(words[0]) <= 5
            return bool(alone) or not is_acronym or any(_has_digit(use.words[count]) for use in leads)
        if alone and not all(map(_is_plain, words)) and words[-1].lower() in TRADE_WORDS:
            return True  # Café Solvéra Roasters
        # What is left begins with an English word, so it needs more evidence.
        if any(len(use.words) == count and _is_in_prose(use.phrase) for use in uses):
            return True
        if any(map(_DESCRIBES.search, stems)) or (count == 2 and all(map(self.is_common, words))):
            return False
        return len(alone) > 1 or len({use.words[count:][:1] for use in leads}) > 2

    def _heads_product(self, use: _Use, count: int) -> bool:
        """Whether the name begins a product's title: one with a price, a model number or a coined word."""
        phrase = use.phrase
        if len(use.words) <= count or not phrase.leads:
            return False
        word = use.words[count]
        if self.is_common(*use.words[:count]):
            return bool(_MODEL_NUMBER.match(word))
        if phrase.priced and (phrase.opens or phrase.marked):
            return True
        if _has_digit(word):
            return word[0].isalpha()
        return not (_is_plain(word) or word.isupper() or (_stem(word),) in self.lower_case)


def _is_product_title(use: _Use, count: int) -> bool:
    """Whether the name is followed by more words, with a price or a model number."""
    return len(use.words) > count and (use.phrase.priced or any(map(_has_digit, use.words[count:])))


def _is_in_prose(phrase: Phrase) -> bool:
    """Whether it is capitalized inside a sentence, and not in a title such as "Best for Pet Hair"."""
    return (
        not phrase.opens and phrase.follows.islower() and phrase.follows not in ("for", "of", "with", "and")
    )
