"""What the classifiers are told, and what they must return.

Labels are comparable only under the same prompt. Never edit a version: add a new one and keep the old one.
"""

from typing import Literal, NamedTuple

from scans.calls.small_model import Shape


class Prompts(NamedTuple):
    label: str
    draft: str
    sort: str


VERSIONS = {
    1: Prompts(
        label="""
Below are answers that an AI assistant gave to shoppers, each with a numbered list of brands that it mentions.
Judge each answer by its own text alone, and return one item for every numbered mention.

label:
- top_choice: the answer singles the brand out as its overall pick or winner. Coming first in a list is not
  enough, and neither is being best for one special need.
- one_of_many: it is offered as an option to buy, alongside others.
- generic_mention: it is named without being offered, such as a comparison, a parent company, a shop, or what
  the shopper is leaving.
- cautioned_against: the answer mainly warns the shopper off it. A drawback of a recommended option is no caution.

best_for: the use or kind of buyer that the answer says this brand is best for, copied word for word, without
the words "best for", in at most 12 words. Empty if the answer gives none.

caution: for cautioned_against only, the reason, copied word for word, in at most 30 words. Otherwise empty.
""",
        draft="""
Below are phrases in which AI assistants said what a brand of one industry is best for. Name seven or eight use
cases that between them cover nearly all the phrases and hardly overlap. Each name is one to four plain words
that a shopper would understand, in sentence case. None names a brand, and none is a catch-all such as "Other".
""",
        sort="""
Below are an industry's use cases, and numbered phrases in which AI assistants said what a brand is best for.
Return one item for every phrase, with the one use case that fits it best, spelled exactly as listed. Leave
use_case empty if none fits.
""",
    )
}
LATEST = max(VERSIONS)


class MentionLabel(Shape):
    mention: int
    label: Literal["top_choice", "one_of_many", "generic_mention", "cautioned_against"]
    best_for: str
    caution: str


class MentionLabels(Shape):
    labels: list[MentionLabel]


class DraftedUseCases(Shape):
    use_cases: list[str]


class SortedPhrase(Shape):
    phrase: int
    use_case: str


class SortedPhrases(Shape):
    phrases: list[SortedPhrase]
