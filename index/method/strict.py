"""Decides whether a word is used as a name. That admits a strict name, such as On, and settles doubt about others."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from index.method.english import LOWERCASE_IN_TITLES, SMALL_WORDS, is_ordinary, word_set
from index.method.product_titles import CALENDAR, INSTITUTIONS, NOT_PRODUCTS, TOPICS, starts_product_title
from index.method.rules import Hit
from index.method.spelling import POSSESSIVE, SKIP, TYPED_TRADEMARK
from index.method.visible_text import VisibleText
from index.method.words_in_text import Words

_BEFORE_A_DATE = word_set("in on of since until till through during early mid late last next this every each")
_AFTER_A_DATE = word_set("""sale sales deal deals discounts prices heat weather trip trips vacation weekend
    holiday holidays flight flights wedding prime morning mornings night nights""")
# A sentence may open with one of these and go straight on to a brand.
_OPENERS = SMALL_WORDS | word_set("""and but or both either also if while when although though because however
    try choose consider pick buy get use avoid skip see visit compare""")
_BEFORE_A_PICK = word_set("best top budget overall pick favorite cheapest why is are")
_SELLING_VERBS = word_set("makes sells offers specializes")
_CALLED_A_BRAND = re.compile(r"(?:,| is) an? (?:[\w-]+,? ){0,3}(?:brand|company|maker|roaster|startup)\b")
_CALLED_A_PICK = re.compile(
    r" is (?:an?|another|the|my|your) (?:(?!personal|lifestyle|design)[\w-]+,? ){1,3}(?:option|choice|pick|bet)\b"
)
# Unless they are names, these can be neither a sentence's subject nor a label.
_NEVER_NOUNS = word_set("away on up")
_LINKING_VERBS = word_set("is has was remains")
_END_OF_TITLE = re.compile(r"[*_]*+(?::| [-–—] | *+$)", re.MULTILINE)
_ITEM_MARKER = re.compile(r"[-*+•] |\d[.)]|\*\*")
_LABEL_END = re.compile(r"[*_]*+:")
_LABELED_LINE = re.compile(r"[^\n:]{0,120}+:")
_ASIDE = r"(?:\([^()]{1,60}\) ?)?"
_LIST_JOINT = re.compile(rf"[ {SKIP}]*+{_ASIDE}(?:[,/]|,? ?(?:and|or|&|vs\.?|versus) ) *+")
_LONGEST_JOINT = 80  # characters
_CELL_JOINT = re.compile(r"[*_ ]*+\|[*_ ]*+")
_END_OF_CELL = re.compile(r"[*_ ]*+(?:\||$)", re.MULTILINE)
_AWARD = re.compile(r"\b(?:Best|Top|Runner|Pick|Winner)\b[^\n:.]{0,50}(?::| [-–—])[*_ \[]*\Z")
# A label that can only be followed by a pick. "Best for:" and "Best time to buy:" are not such labels.
_PICK_LABEL = re.compile(
    r"\b(?:best (?:overall|value|budget|premium|for \w[^\n:.]{0,40})|pick|runner-up|winner)"
    r"[*_]*+(?::| [-–—])[*_ \[]*\Z",
    re.IGNORECASE,
)
_ENTRY_PREFIX = re.compile(r"^(?:[^\w\n]|[\d_])*+(?=\w)", re.MULTILINE)
_DECORATION = re.compile(r"[^\x00-\x7f]+ ?|\[")  # emoji and links, which vary within one list
_TRADEMARK = re.compile(rf"[*_]*+(?:<sup>)?(?:[®™]|&reg;|&trade;|{TYPED_TRADEMARK})")
_DIGITS = re.compile(r"\d+")
_LONGEST_PRODUCT = 6  # words


def has_trademark_sign(visible: VisibleText, start: int, end: int) -> bool:
    """Whether ® or ™ follows visible.text[start:end]. There they look like citation markers, so read the Markdown."""
    return _TRADEMARK.match(visible.markdown, visible.quote(start, end)[2]) is not None


def without_ordinary_uses(hits: list[Hit], visible: VisibleText, words: Words, version: int) -> list[Hit]:
    """Drop the hits of strict names that the text uses as ordinary words."""
    kept = [hit for hit in hits if not hit.rule.strict]
    undecided = [hit for hit in hits if hit.rule.strict]
    # In the second round, a strict name accepted in the first counts as a brand in a list.
    for _ in range(2):
        if not undecided:
            break
        usage = _Usage(visible, words, kept, version)
        rejected: list[Hit] = []
        for hit in undecided:
            (kept if usage.is_name(hit) else rejected).append(hit)
        undecided = rejected if len(rejected) < len(undecided) else []
    return kept


def certain_brands(hits: list[Hit], visible: VisibleText, words: Words, version: int) -> set[str]:
    """Return the brands that need no review. From version 3, the evidence for a strict name settles a doubt."""
    if version < 3:
        return {hit.rule.brand for hit in hits if not hit.doubtful}
    usage = _Usage(visible, words, hits, version)
    certain = set()
    for hit in hits:
        if hit.rule.brand not in certain and not usage.leaves_doubt(hit):
            certain.add(hit.rule.brand)
    return certain


class _Usage:
    """Judges hits in one answer, given the hits already known to be brands."""

    def __init__(self, visible: VisibleText, words: Words, known: Sequence[Hit], version: int) -> None:
        self.visible, self.words, self.version = visible, words, version
        self.known_by_first = {hit.first: hit for hit in known}
        self.known_by_last = {hit.stop - 1: hit for hit in known}
        self.known = sorted(known, key=lambda hit: hit.start)

    def leaves_doubt(self, hit: Hit) -> bool:
        """Whether this hit, which counts, might still be ordinary words."""
        if hit.rule.strict or not (hit.doubtful or hit.rule.is_ordinary_word):
            return False
        if self.words.follows_space(hit.first) and hit.first - 1 in self.known_by_last:
            return False  # "Google Nest", where Google is on the roster too
        if not hit.doubtful:
            return self._follows_other_name(hit)
        return not (self.is_name(hit) or self._is_whole_item(hit))

    def _follows_other_name(self, hit: Hit) -> bool:
        """Recognize "a Google Nest Hub". An ordinary word may only be opening the sentence: "Meanwhile Nest"."""
        words, before = self.words, hit.first - 1
        if not (words.follows_space(hit.first) and words.is_capitalized(before)):
            return False
        return not words.starts_phrase(before) or (
            self._is_in_longer_name(hit) and bool(self._capitalized_words_after(hit))
        )

    def _is_whole_item(self, hit: Hit) -> bool:
        """Recognize "Target: low prices" among other brands' labels, even where the lines have run together."""
        words = self.words
        if not (words.starts_phrase(hit.first) and self._has_label(hit)):
            return False
        place = bisect_left(self.known, hit.start, key=lambda other: other.start)
        nearby = self.known[max(place - 3, 0) : place + 4]
        return any(other.rule.brand != hit.rule.brand and self._has_label(other) for other in nearby)

    def _has_label(self, hit: Hit) -> bool:
        stop = self._capitalized_words_after(hit).stop
        return self.words.gaps[stop].startswith((":", " - ", " — "))

    def is_name(self, hit: Hit) -> bool:
        if self.version >= 3 and hit.start > self.words.start(hit.first):  # run into the word before
            return starts_product_title(hit, self.words) or self._precedes_product(hit)
        if self._lacks_capitals(hit) or self._is_date(hit):
            return False
        if self.version >= 3 and self._is_trademarked(hit):
            return True
        if self._is_picked_in_title(hit):
            return True
        if self._is_in_longer_name(hit):
            return False
        return (
            self._has_unexplained_capital(hit)
            or self._is_possessive(hit)
            or self._is_seller(hit)
            or self._is_called_a_brand(hit)
            or self._is_used_as_noun(hit)
            or self._precedes_product(hit)
            or (self.version >= 3 and starts_product_title(hit, self.words))
            or self._opens_product_item(hit)
            or self._wins_award(hit)
            or self._is_listed_in_sentence(hit)
            or self._is_listed_in_cells(hit)
            or self._is_listed_in_lines(hit)
        )

    def _is_trademarked(self, hit: Hit) -> bool:
        """Recognize "On®" and "Discover it®", but not "Carry-On®" or "On Vibram® soles"."""
        words = self.words
        if not words.starts_phrase(hit.first):
            return False
        has_small_word = words.follows_space(hit.stop) and words.written[hit.stop] in SMALL_WORDS
        return has_trademark_sign(self.visible, hit.start, words.end(hit.stop) if has_small_word else hit.end)

    def _lacks_capitals(self, hit: Hit) -> bool:
        if hit.rule.minds_case or hit.rule.name.cased.islower():
            return False
        own = self.words.written[hit.first : hit.stop]
        inner = [word for word in own[1:] if word not in LOWERCASE_IN_TITLES and word not in POSSESSIVE]
        return any(word.islower() for word in (own[0], *inner))

    def _is_date(self, hit: Hit) -> bool:
        words = self.words
        if hit.rule.name.letters not in CALENDAR:
            return False
        before = words.key(hit.first - 1) if words.gaps[hit.first] in (" ", "-") else ""
        after = words.key(hit.stop) if words.gaps[hit.stop] in (" ", ", ") else ""
        nearby = [words.key(word) for word in (hit.first - 2, hit.first - 1, hit.stop, hit.stop + 1)
                  if words.is_capitalized(word)]  # fmt: skip
        has_number = before[:1].isdigit() or after[:1].isdigit()
        has_date_word = before in _BEFORE_A_DATE or after in _AFTER_A_DATE
        return has_number or has_date_word or not CALENDAR.isdisjoint(nearby)

    def _is_picked_in_title(self, hit: Hit) -> bool:
        """Recognize "Best New Balance Shoes". One word is not enough: "Best Wellness Foods"."""
        words = self.words
        is_phrase = len(hit.rule.name.words) > 1
        return is_phrase and words.follows_space(hit.first) and words.key(hit.first - 1) in _BEFORE_A_PICK

    def _is_in_longer_name(self, hit: Hit) -> bool:
        """Recognize "Carry-On", "Prairie Supply", "Health and Wellness" and "Wellness Center"."""
        words, before = self.words, hit.first - 1
        if hit.first and words.gaps[hit.first] == "-":
            return True
        if words.follows_space(hit.first):
            if words.is_capitalized(before):
                is_opener = words.starts_phrase(before) and words.key(before) in _OPENERS
                if not is_opener:
                    return True
            elif words.key(before) in ("and", "of") and words.follows_space(before):
                is_brand = before - 1 in self.known_by_last
                if words.is_capitalized(before - 1) and is_ordinary(words.key(before - 1)) and not is_brand:
                    return True
        following = self._capitalized_words_after(hit)
        # A longer run of capitals is a product's name, whatever its last word.
        return 0 < len(following) <= 2 and words.key(following[-1]) in INSTITUTIONS

    def _has_unexplained_capital(self, hit: Hit) -> bool:
        words = self.words
        if words.starts_phrase(hit.first):
            # Position explains only the first capital of "Sports Research".
            return any(words.is_capitalized(word) for word in range(hit.first + 1, hit.stop))
        return words.is_capitalized(hit.first) and not words.is_in_label(hit.first)

    def _is_possessive(self, hit: Hit) -> bool:
        return self.words.key(hit.stop) == "s" and self.words.written[hit.stop] in POSSESSIVE

    def _is_seller(self, hit: Hit) -> bool:
        """Recognize "Wellness makes a salmon recipe", but not "Wellness makes sense"."""
        words = self.words
        has_verb = words.follows_space(hit.stop) and words.written[hit.stop] in _SELLING_VERBS
        return has_verb and words.key(hit.stop + 1) not in ("sense", "you", "all", "it")

    def _is_called_a_brand(self, hit: Hit) -> bool:
        """Recognize "July, an Australian brand" and "Bloom is a good option". July may be a good option as a month."""
        text, is_month = self.words.text, hit.rule.name.letters in CALENDAR
        return bool(
            _CALLED_A_BRAND.match(text, hit.end) or (not is_month and _CALLED_A_PICK.match(text, hit.end))
        )

    def _is_used_as_noun(self, hit: Hit) -> bool:
        """Recognize "Away has a warranty", and "On" as the whole title of a heading or list item."""
        if hit.rule.name.letters not in _NEVER_NOUNS:
            return False
        if self.words.follows_space(hit.stop):
            return self.words.written[hit.stop] in _LINKING_VERBS
        _, start, end = self.visible.quote(hit.start, hit.end)
        return start in self._entries and _END_OF_TITLE.match(self.visible.markdown, end) is not None

    def _opens_product_item(self, hit: Hit) -> bool:
        """Recognize "Hero Rescue Balm" as a list item or after "Best Overall:". "Hero Ingredient" is too short."""
        following = self._capitalized_words_after(hit)
        if len(following) < 2 or hit.rule.name.letters in SMALL_WORDS:
            return False
        next_word = self.words.key(hit.stop)
        if next_word != "the" and (next_word in _OPENERS or next_word in NOT_PRODUCTS):
            return False  # "Away From Home"
        if any(
            self.words.key(word) in TOPICS for word in (following if self.version >= 3 else following[-1:])
        ):
            return False
        start = self.visible.quote(hit.start, hit.end)[1]
        markdown = self.visible.markdown
        if start in self._entries:
            return _ITEM_MARKER.search(markdown, max(start - 8, 0), start) is not None
        return _AWARD.search(markdown, max(start - _LONGEST_JOINT, 0), start) is not None

    def _wins_award(self, hit: Hit) -> bool:
        """Recognize a name that stands alone after "Best overall:" or "Budget pick:"."""
        if self.words.follows_space(hit.stop) or self.words.gaps[hit.stop] == "-":
            return False
        start = self.visible.quote(hit.start, hit.end)[1]
        return _PICK_LABEL.search(self.visible.markdown, max(start - _LONGEST_JOINT, 0), start) is not None

    def _precedes_product(self, hit: Hit) -> bool:
        """A product name is a coined word (Cloudstratus), a word in capitals (CORE), or numbered (Cloud 6)."""
        words = self.words
        following = self._capitalized_words_after(hit)
        if not following or hit.stop in self.known_by_first or words.key(hit.stop) in NOT_PRODUCTS:
            return False
        stop = following[-1] + 1
        if hit.rule.name.letters in SMALL_WORDS and words.gaps[stop].startswith(","):
            return False  # "On Strava, runners say"
        if words.written[hit.stop].isupper() and not words.written[hit.first].isupper():
            return True
        is_numbered = words.follows_space(stop) and words.key(stop).isdigit() and len(words.key(stop)) < 3
        return is_numbered or not is_ordinary(words.key(hit.stop))

    def _capitalized_words_after(self, hit: Hit) -> range:
        words, stop = self.words, hit.stop
        while stop - hit.stop < _LONGEST_PRODUCT and words.follows_space(stop) and words.is_capitalized(stop):
            stop += 1
        return range(hit.stop, stop)

    def _is_listed_in_sentence(self, hit: Hit) -> bool:
        """Whether only a comma, "and" or the like separates it from another brand and its aside."""
        place = bisect_left(self.known, hit.start, key=lambda other: other.start)
        joints = [(other.end, hit.start) for other in self.known[max(place - 2, 0) : place]]
        joints += [(hit.end, other.start) for other in self.known[place : place + 2]]
        return any(
            0 <= end - start <= _LONGEST_JOINT and _LIST_JOINT.fullmatch(self.words.text, start, end)
            for start, end in joints
        )

    def _is_listed_in_cells(self, hit: Hit) -> bool:
        """Whether it fills a table cell beside a brand's. A row's first cell is a label, so it does not count."""
        markdown = self.visible.markdown
        _, start, end = self.visible.quote(hit.start, hit.end)
        if not self.words.starts_sentence(hit.first) or start in self._entries:
            return False
        if before := self.known_by_last.get(hit.first - 1):
            before_end = self.visible.quote(before.start, before.end)[2]
            if _CELL_JOINT.fullmatch(markdown, before_end, start) and _END_OF_CELL.match(markdown, end):
                return True
        if after := self.known_by_first.get(hit.stop):
            after_start = self.visible.quote(after.start, after.end)[1]
            return _CELL_JOINT.fullmatch(markdown, end, after_start) is not None
        return False

    def _is_listed_in_lines(self, hit: Hit) -> bool:
        """Whether it opens a list item, heading or table row, and brands open half of those around it."""
        _, start, end = self.visible.quote(hit.start, hit.end)
        if start not in self._entries:
            return False
        stands_alone = not self.words.follows_space(hit.stop)
        following = self._capitalized_words_after(hit)
        may_be_product = bool(following)
        if hit.rule.name.letters in SMALL_WORDS:  # "On Sale" and "On a Budget" are not products
            may_be_product = len(following) > 1 and self.words.key(hit.stop) not in SMALL_WORDS
        if not (stands_alone or may_be_product):
            return False
        entries = self._entries[start]
        place = bisect_left(entries, start)
        neighbors = entries[max(place - 2, 0) : place] + entries[place + 1 : place + 3]
        brands = [neighbor for neighbor in neighbors if neighbor in self._known_starts]
        markdown = self.visible.markdown
        if _LABEL_END.match(markdown, end):
            # "Material: steel" under a brand's line is one of its details, not the next brand.
            brands = [brand for brand in brands if _LABELED_LINE.match(markdown, brand)]
        return len(brands) >= (1 if stands_alone else 2) and 2 * len(brands) >= len(neighbors)

    @cached_property
    def _entries(self) -> dict[int, list[int]]:
        """Map where each line's words start in the Markdown to the starts of all lines marked up alike."""
        by_markup = defaultdict(list)
        for prefix in _ENTRY_PREFIX.finditer(self.visible.markdown):
            markup = _DECORATION.sub("", prefix[0]) if self.version >= 3 else prefix[0]
            by_markup[_DIGITS.sub("1", markup)].append(prefix.end())
        return {start: starts for starts in by_markup.values() for start in starts}

    @cached_property
    def _known_starts(self) -> set[int]:
        return {self.visible.quote(hit.start, hit.end)[1] for hit in self.known_by_first.values()}
