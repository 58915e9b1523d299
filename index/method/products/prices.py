"""Finds the price that an answer's Markdown gives for a product. In doubt, there is none."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from index.method.offsets import Span

REACH = 1500  # characters after a product's name in which its price may stand

_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,2}|[0-9]{1,7})(?:\.[0-9]{2})?(?![0-9]|[.,][0-9]|[kKM]\b)"
_MONEY = re.compile(
    rf"(?P<sign>(?:\b[A-Z]{{1,3}})?\$|[€£])\ ?(?P<low>{_NUMBER})"
    rf"(?:\ ?(?:[-–—]|to)\ ?[$€£]?(?P<high>{_NUMBER}))?(?P<open>\+)?(?:\ ?(?P<code>USD|CAD|AUD|NZD|SGD)\b)?"
)
_SIGNS = {"$": "USD", "US$": "USD", "USD$": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD"}
_SIGNS |= {"€": "EUR", "£": "GBP"}
_MARKUP = re.compile(r"(?<=\])\([^()\s]*+\)|\[[0-9]{1,3}\]|[*_\\\[\]®™]")
_ROUGHLY = r"(?:\b(?:about|around|roughly|approximately|approx\.?|only|just|typically|usually|now)|[~≈\s])*"
_VERB = r"\b(?:costs?|is|are|runs?|(?:sells?|retails?|goes|priced|starts?|starting|listed)\ (?:at|for|from))"
# What stands between a product and its price, in one sentence.
_AT_ONCE = re.compile(rf"[\s(,:|·–—-]*+(?:(?:price|msrp|at|from|for):?)?{_ROUGHLY}", re.IGNORECASE)
_LEAD_IN = re.compile(rf"(?:{_VERB}|\b(?:for|at|price:)|\(|\s[-–—]){_ROUGHLY}$", re.IGNORECASE)
_SOMETHING_ELSE = re.compile(
    r"\b(?:add|adding|adds\ [^$]*\bfor|plus|with|without|than|vs|versus|unlike|while|but|or"
    r"|a\ \w+\ (?:costs?|is)|extra|optional|budget"
    r"|\w*ship\w*|orders?|warranty|replace\w*|refills?|accessor\w+|subscri\w+|sav\w+|sale|used|refurbished|bundle"
    r"|rivals?|others?|alternatives?|version|model|size|if|was|were)\b|;",
    re.IGNORECASE,
)
_ANOTHER_NAME = re.compile(r"(?<=[a-z,] )[A-Z]")
_NOT_A_PRICE = re.compile(
    r"\s*+(?:/|(?:off|less|more|cheaper|pricier|extra|per|monthly|or\ (?:more|less)|and\ under|in\ savings|savings?"
    r"|discount|coupon|credit|rebate|gift|budget|shipping|delivery|fee|deposit|down|value|used|refurbished"
    r"|for\ (?:two|three|a\ pair|[0-9])|(?:with|after|on)\ (?:a\ )?(?:subscri\w+|code|coupon|sale|discount)"
    r"|an?\ (?:month|year|week|day|night|serving|cup|pound|ounce|meal))\b)",
    re.IGNORECASE,
)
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
_PRICE_HEADING = re.compile(r"(?!.*(?:per|/|ship|sale))(?:.*\b(?:price|cost|msrp)\b)", re.IGNORECASE)


class Quote(NamedTuple):
    price: float
    high: float  # the top of a range, or else the price
    currency: str  # "" if unknown
    seller: str = ""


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
    if quote := _just_before(before):
        return quote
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
    if not low or _NOT_A_PRICE.match(after):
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
    is_plain = not _SOMETHING_ELSE.search(between) and not _ANOTHER_NAME.search(between)
    if (_AT_ONCE.fullmatch(between) or (is_plain and _LEAD_IN.search(between))) and (quote := _quote(money)):
        return quote._replace(seller=seller[1]) if seller else quote
    return None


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
