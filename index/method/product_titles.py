"""Recognizes a product's title after a name that could be an ordinary word, as in "July Checked Plus"."""

import re

from index.method.english import SMALL_WORDS, is_ordinary, word_set
from index.method.rules import Hit
from index.method.spelling import BREAK, POSSESSIVE, SKIP
from index.method.words_in_text import Words

CALENDAR = word_set("""january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
    mondays tuesdays wednesdays thursdays fridays saturdays sundays""")
INSTITUTIONS = word_set("""company center centre clinic institute university association council department
    journal magazine store shop depot street avenue road program plan plans week month day""")
NOT_PRODUCTS = CALENDAR | word_set("""amazon reddit youtube tiktok instagram facebook ebay etsy walmart
    costco sephora ulta google shopify faq faqs us usa uk eu tv i day week month year step page level tip""")
# A label that ends in one of these is about a subject, not a product.
TOPICS = INSTITUTIONS | word_set("""tips guide benefits options considerations factors matters issues concerns
    standards quality testing comparison overview checks checklist costs features differences types ingredients
    products sales deals""")
_TIME_SPANS = word_set("hours days weeks months years times")
# These come between a brand and its model without telling us that it is one.
_LEAD_INS = word_set("the men mens women womens kid kids boys girls unisex")
_MODEL_WORDS = word_set("pro plus max mini lite ultra luxe deluxe elite premier hybrid xl series edition")
_PRICE = re.compile(rf"[\s{BREAK}{SKIP}:(~—-]*+(?:Price[\s:]*+(?:\w+ )?~?)?\$\d")
_DESCRIPTION = re.compile(rf"(?::|[{BREAK}\n]| [-—])[\s{BREAK}]*+(?:An?|Another|This|These) [a-z]")
_LONGEST_TITLE = 12  # words


def starts_product_title(hit: Hit, words: Words) -> bool:
    """Whether title-case words follow the name, and hold a model's name or lead to a price or a description."""
    title = _title_after(hit, words)
    model = title
    while model and (words.key(model[0]) in _LEAD_INS or words.written[model[0]] in POSSESSIVE):
        model = model[1:]
    if not model or _is_about_something_else(model, words):
        return False
    is_preposition = hit.rule.name.letters in SMALL_WORDS
    if is_preposition and (words.gaps[title.stop].startswith(",") or _goes_on_as_sentence(title, words)):
        return False  # "On Men's Ultraboost shoes, the heel is narrow"
    end = words.end(title[-1])
    if _PRICE.match(words.text, end):
        # One word is as likely to be a label above a price: "On Sale".
        return len(title) > 1 and not (is_preposition and words.key(model[0]).isdigit())
    if words.key(model[0]).isdigit():  # "Keystone 50-Pint Dehumidifier", but not "On 5 Mile Runs"
        return len(model) > 2 and not is_preposition
    has_lead_in = model != title
    if has_lead_in and not is_ordinary(words.key(model[0])):
        return True
    if any(words.key(word) in _MODEL_WORDS for word in model[1:]):
        return True
    if has_lead_in and len(model) > 1 and words.key(model[-1]).isdigit():
        return True
    is_described = len(model) > 1 and _DESCRIPTION.match(words.text, end) is not None
    return is_described and (has_lead_in or not is_preposition)


def _title_after(hit: Hit, words: Words) -> range:
    """Return the capitalized words and numbers that follow the name in its phrase."""
    stop = hit.stop
    while stop < len(words.keys) and stop - hit.stop < _LONGEST_TITLE:
        written, gap = words.written[stop], words.gaps[stop].replace(SKIP, "")
        is_inside = stop > hit.stop
        if written in POSSESSIVE or gap == "-":
            fits = is_inside
        else:
            fits = (gap == " " or (is_inside and gap == "' ")) and (
                written[0].isdigit() or written[0].isupper()
            )
        if not fits:
            break
        stop += 1
    return range(hit.stop, stop)


def _is_about_something_else(model: range, words: Words) -> bool:
    """Recognize "Away From Home", "On Amazon", "Supply 30 Days" and "Wellness Tips For Puppies"."""
    first = words.key(model[0])
    if first in SMALL_WORDS or first in NOT_PRODUCTS:
        return True
    return any(words.key(word) in TOPICS or words.key(word) in _TIME_SPANS for word in model)


def _goes_on_as_sentence(title: range, words: Words) -> bool:
    return words.follows_space(title.stop) and words.key(title.stop) not in ("is", "has", "offers")
