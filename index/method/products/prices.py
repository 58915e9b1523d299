"""Finds the price that an answer's Markdown gives for a product. In doubt, there is none."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from index.method.offsets import Span
from index.method.products.terms import CATEGORIES, singular

REACH = 1500  # characters after a product's name in which its price may stand

_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,2}|[0-9]{1,7})(?:\.[0-9]{2})?(?![0-9]|[.,][0-9]|[kKM]\b)"
_MONEY = re.compile(
    rf"(?P<sign>(?:\b[A-Z]{{1,3}})?\$|[€£])\ ?(?P<low>{_NUMBER})"
    rf"(?:\ ?(?:[-–—]|to)\ ?[$€£]?(?P<high>{_NUMBER}))?(?P<open>\+|\ and\ up\b)?(?:\ ?(?P<code>USD|CAD|AUD|NZD|SGD)\b)?"
)
_SIGNS = {"$": "USD", "US$": "USD", "USD$": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD"}
_SIGNS |= {"€": "EUR", "£": "GBP"}
_MARKUP = re.compile(r"~~[^~]{1,40}~~|(?<=\])\([^()\s]*+\)|\[[0-9]{1,3}\]|[*_\\\[\]®™]")
_ROUGHLY = r"(?:\b(?:about|around|roughly|approximately|approx\.?|only|just|typically|usually|now)|[~≈\s])*"
_VERB = r"\b(?:costs?|is|are|runs?|(?:sells?|retails?|goes|priced|starts?|starting|listed)\ (?:at|for|from))"
# What stands between a product and its price, in one sentence.
_AT_ONCE = re.compile(rf"[\s(,:|·–—-]*+(?:(?:price|msrp|at|from|for):?)?{_ROUGHLY}", re.IGNORECASE)
_LEAD_IN = re.compile(rf"(?:{_VERB}|\b(?:for|at|price:)|\(|\s[-–—]){_ROUGHLY}$", re.IGNORECASE)
# These make it the price of a product that is not new, or of another day or country.
_OTHER_TERMS = (
    r"used|refurbished|renewed|second-?hand|pre-?owned|open[ -]box|clearance|black\ friday|cyber\ monday|prime\ day"
    r"|in\ (?:canada|australia|new\ zealand|singapore|mexico)"
)
# Before its name, these make the sentence about a part, several of it, or other terms.
_NOT_THE_SUBJECT = re.compile(
    rf"\b(?:{_OTHER_TERMS})\b[^.!?:]*$"
    r"|\b(?:(?:pair|set|pack|case|bundle)\ of|two|three|four|(?:subscription|upgrade|upgrading)\ to)\ (?:the\ )?$",
    re.IGNORECASE,
)
# These set a time, a place or a condition, as in "On eBay, the …" and "Students can get the …".
_ON_CONDITION = re.compile(
    r"(?:^\W*|[.!?]\s+)(?:at|on|in|with|during|after|through|via|from|back)\b[^.!?:]*,\ (?:the\ )?$"
    r"|\b(?:codes?|coupons?|promo\w*|discount\w*|pays?|(?:can|could)\ (?:\w+\ )?(?:get|find|buy))\b[^.!?]*$",
    re.IGNORECASE,
)
_FOR_IT = re.compile(r"\b(?:for|of|on|to|with|fits?)\ (?:the\ |an?\ |your\ )?$")
_IS_PRICED = re.compile(rf"\ {_VERB}{_ROUGHLY}[$€£]")
_ADVERBS = re.compile(r"\b(?:\w+ly|also|still|now|only|just|itself)\b")
_BEFORE_A_VERB = re.compile(rf"(.*?)(?:\bis\ )?{_VERB}{_ROUGHLY}")
_BEFORE_A_BRACKET = re.compile(rf"((?:\ [a-z&+-]+){{1,3}})\ \({_ROUGHLY}")
# What keeps the product the subject of "costs": "weighs little and", ", which" and "is a tote that".
_SAME_SUBJECT = re.compile(r".*\b(?:and|it)|\W*(?:which|that)|is\ .*\b(?:which|that)")
_SOMETHING_ELSE = re.compile(
    rf"\b(?:{_OTHER_TERMS}|together|combined)\b"
    r"|\b(?:add|adding|adds\ [^$]*\bfor|plus|with|without|than|vs|versus|unlike|while|but|or"
    r"|a\ \w+\ (?:costs?|is)|extra|optional|budget"
    r"|\w*ship\w*|orders?|warranty|replace\w*|refills?|accessor\w+|subscri\w+|sav\w+|sale|bundle"
    r"|rivals?|others?|alternatives?|version|model|size|if|was|were|launched|debuted)\b|;",
    re.IGNORECASE,
)
_ANOTHER_NAME = re.compile(r"(?<=[a-z,] )[A-Z]")
# Most words after an amount make it something else ("off", "a month", "for members"), so only these may follow.
_SIZE = r"(?:twin|full|queen|king|small|medium|large|standard|base|full-size)"
_ENDS_A_PRICE = re.compile(
    rf"\s*+(?:$|[.,;:!?)|·–—-]|\(\s*+(?:[~$]|(?:for\ (?:an?\ |the\ )?)?{_SIZE}\b"
    r"|(?:was|down\ from|msrp|list|depending|at|on|from)\b)"
    rf"|(?:and(?!\ under)|but|so|which|plus|vs|versus|depending|direct(?:ly)?|new|msrp|list|retail|{_SIZE}"
    rf"|(?:for|in)\ (?:an?\ |the\ )?{_SIZE}|or\ so|with\ free|is|(?:at|on|from|via|through)\ (?-i:[A-Z])\w*)\b)",
    re.IGNORECASE,
)
_ON_OTHER_TERMS = re.compile(rf"[\s(,]*+(?:(?:on|during)\ )?(?:{_OTHER_TERMS}|sale)\b", re.IGNORECASE)
_SELLER = re.compile(
    r"[\s(),]*+(?:at|on|from|via|through)\ ([A-Z][\w'’&-]*+(?:\.com)?(?:\ [A-Z][\w'’&-]*+){0,2})"
)
_FORMER_PRICE = re.compile(r"\b(?:was|originally)\ \$[0-9.,]++\ (?=now\b)")
_SENTENCE_END = re.compile(r"(?<!approx)[.!?](?:\s+|$)")
# What gives a price in a later sentence or line.
_LABELED = re.compile(
    r"(?:(?:^|[.!?]\s+)[\s+•-]*+(?:(?:(?:typical|approx\.?|starting|list)\ )?(?:price|cost|msrp)(?:\ range)?:"
    rf"(?:\s*+(?:from|starts\ at))?|expect\ to\ pay|it\ (?:[^.!?]{{0,120}}\ and\ )?{_VERB})){_ROUGHLY}$",
    re.IGNORECASE,
)
_ITEM = re.compile(r"(\s*+)(?:[-*+•]|[0-9]{1,3}[.)])\s")
_HEADS_ITS_LINE = re.compile(r"[\W0-9]*+(?:.{0,80}(?::|\s[-–—]|\bis|\bbuy)\s*+)?(?:the\ )?", re.IGNORECASE)
_DETAIL = re.compile(r"[\s+•-]*+[^:$]{1,30}:")
_NEXT_PICK = re.compile(r"[\s+•-]*+(?:best|also|runner|budget|top|alternative|upgrade|for)\b", re.IGNORECASE)
# "Annual cost" and "Price (CAD)" head other amounts.
_PRICE_HEADING = re.compile(
    rf"(?=.*\b(?:price|cost|msrp)\b)(?:\W|\b(?:price|cost|msrp|approx(?:imate)?|est(?:imated)?|typical|starting|from"
    rf"|list|retail|current|range|us|usd|size|20[0-9]{{2}}|{_SIZE})\b)*+$",
    re.IGNORECASE,
)


class Quote(NamedTuple):
    price: float
    high: float  # the top of a range, or else the price
    currency: str  # "" if unknown
    seller: str = ""


def amounts_in(text: str) -> list[tuple[Span, str]]:
    """Every amount of money, whatever it is for, with its place."""
    return [(money.span(), money[0]) for money in _MONEY.finditer(text)]


def quote_for(text: str, name: Span, others: Sequence[Span]) -> Quote | None:
    """`name` is where the product is named, and `others` where any other brand or product is."""
    start, end = name
    line_start = text.rfind("\n", 0, start) + 1
    if text[line_start:start].lstrip().startswith("|"):
        return _in_table(text, line_start, start, others)
    limit = min([other for other, _ in others if other >= end] + [end + REACH])
    earlier = max([other for _, other in others if line_start <= other <= start] + [line_start])
    before = _plain(text[max(earlier, start - 200) : start])
    first, *later = text[end:limit].split("\n")
    first = _plain(f"[{first}" if first.startswith("]") else first)
    if _NOT_THE_SUBJECT.search(before) or (_FOR_IT.search(before) and _IS_PRICED.match(first)):
        return None
    if quote := _just_before(before):
        return quote
    if _ON_CONDITION.search(before):
        return None
    if earlier > line_start and re.fullmatch(r"[\s,]*(?:and|or|&|vs\.?)\s+(?:the )?", before):
        # Of two names that share a verb, neither has the price to itself.
        return _in_sentence(first) if first.lstrip().startswith("(") else None
    if quote := _in_sentence(first):
        return quote
    if earlier > line_start or not _HEADS_ITS_LINE.fullmatch(before):
        return None
    return _in_details(text[line_start:start], first, later)


def _plain(markdown: str) -> str:
    return _MARKUP.sub("", markdown).replace("\xa0", " ")


def _quote(money: re.Match[str]) -> Quote | None:
    after = money.string[money.end() :]
    low, high = (float(number.replace(",", "")) for number in (money["low"], money["high"] or money["low"]))
    if not low or not _ENDS_A_PRICE.match(after) or _ON_OTHER_TERMS.match(after):
        return None
    seller = _SELLER.match(after)
    high = float("inf") if money["open"] else max(low, high)
    return Quote(low, high, money["code"] or _SIGNS.get(money["sign"], ""), seller[1] if seller else "")


def _just_before(before: str) -> Quote | None:
    """As in "the $95 Fernly Tote"."""
    for money in _MONEY.finditer(before):
        if money.end() == len(before) - 1 and before[: money.start()].lower().endswith("the "):
            return _quote(money)
    return None


def _in_sentence(after: str) -> Quote | None:
    sentence = _FORMER_PRICE.sub("", _SENTENCE_END.split(after, maxsplit=1)[0])
    if not (money := _MONEY.search(sentence)):
        return None
    between = sentence[: money.start()]
    if seller := _SELLER.match(between):
        between = between[seller.end() :]
    if _has_another_subject(between):
        return None
    is_plain = not _SOMETHING_ELSE.search(between) and not _ANOTHER_NAME.search(between)
    if (_AT_ONCE.fullmatch(between) or (is_plain and _LEAD_IN.search(between))) and (quote := _quote(money)):
        return quote._replace(seller=seller[1]) if seller else quote
    return None


def _has_another_subject(between: str) -> bool:
    """As in "Fernly Kettle filters cost $12" and "Fernly Harness and leash ($80)", but not "Weekender bag costs"."""
    if not (lead := _BEFORE_A_VERB.fullmatch(between) or _BEFORE_A_BRACKET.fullmatch(between)):
        return False
    subject = _ADVERBS.sub("", lead[1]).strip(" ,:(–—-")
    if _SAME_SUBJECT.fullmatch(subject) or (lead.re is _BEFORE_A_BRACKET and subject.startswith("is ")):
        return False
    return not all(singular(word) in CATEGORIES for word in subject.split())


def _in_details(opening: str, first: str, later: Sequence[str]) -> Quote | None:
    """Find a labeled price in the rest of the product's line, or in the lines that stand under it."""
    item = _ITEM.match(opening)
    is_heading = opening.lstrip().startswith("#")
    lines = [first]
    for line in filter(str.strip, later):
        inner = _ITEM.match(line)
        if line.lstrip().startswith(("#", "|", "---")) or (_NEXT_PICK.match(_plain(line)) and not inner):
            break
        if item and len(line) - len(line.lstrip()) <= len(item[1]):
            # Bullets often stand under a numbered item with no indent.
            is_under = opening.lstrip()[0].isdigit() and not line.lstrip()[0].isdigit()
            if not (is_under and _DETAIL.match(_plain(line))):
                break
        is_label = _DETAIL.match(_plain(line))
        if not is_label and (line.lstrip(" -+•0123456789.").startswith("**") or not (is_heading or inner)):
            break
        lines.append(_plain(line))
    for line in lines:
        for money in _MONEY.finditer(line):
            if _LABELED.search(line[: money.start()]):
                return _quote(money)
    return None


def _in_table(text: str, line_start: int, start: int, others: Sequence[Span]) -> Quote | None:
    """Find the price column of the product's row, or the price row of its column."""
    above = text[max(line_start - 10 * REACH, 0) : line_start].split("\n")[:-1]
    row, *below = text[line_start : line_start + 10 * REACH].split("\n")
    column = text.count("|", line_start, start)
    if own := _in_sentence(re.sub(r"^[^($]*", "", _plain(row[start - line_start :]).partition("|")[0])):
        return own if column <= 2 else None
    header = row
    while above and above[-1].lstrip().startswith("|"):
        header = above.pop()
    if header is row:
        for line in below:
            if len(cells := _plain(line).split("|")) <= column + 1:
                break
            if _PRICE_HEADING.match(cells[1]):
                return _in_sentence(cells[column])
        return None
    if column > 2 or any(line_start <= other < line_start + len(row) for other, _ in others):
        return None
    for heading, cell in zip(header.split("|"), _plain(row).split("|"), strict=False):
        if _PRICE_HEADING.match(heading):
            return _in_sentence(cell)
    return None
