"""Simulates the stability classifiers by matching the fixed phrases in simulator.layouts."""

import re
from functools import cache
from typing import Any

from simulator import world

SLIP_RATE = 0.04  # how often a minor pick is mislabeled, so that a retest finds disagreements
GENERAL_USES = ("Value", "Beginners", "Everyday use", "Gifts", "Travel", "Families", "Specialists")

_TOP = re.compile(r"top pick is|I'd buy|Short answer:|best overall choice|strongest pick|I'd start with")
_CAUTION = re.compile(
    r"(?:I'd skip for now:.*?, since|are more mixed:|recommended, but|be more careful with .*?, because) (.*?)\."
)
# Each is tried on the text just before the name, or just after it.
_USE_BEFORE = re.compile(r"(?:Best for ([^:]+):|For ([^,.]+), look at)[* \[]*$")
_USE_AFTER = re.compile(
    r"(?: — | is )best for ([^.:]+)|\*\* \| ([^|]+) \||\*\* [^.*]*is a good fit for ([^.]+)"
)
_LINK_TARGET = re.compile(r"\]\([^)]*\)")


def label_mentions(material: Any) -> Any:
    labels = []
    for answer in material["answers"]:
        lines = _LINK_TARGET.sub("", answer["text"]).splitlines()
        labels += [_label(lines, mention["mention"], mention["brand"]) for mention in answer["mentions"]]
    return {"labels": labels}


def _label(lines: list[str], number: int, name: str) -> dict[str, Any]:
    line = next((line for line in lines if name in line), "")
    before, _, after = line.partition(name)
    use = _USE_BEFORE.search(before) or _USE_AFTER.match(after) or _USE_AFTER.match(after.removeprefix("**"))
    best_for = next(filter(None, use.groups())) if use else ""
    found = {"mention": number, "label": "one_of_many", "best_for": "", "caution": ""}
    if caution := _CAUTION.search(line):
        return found | {"label": "cautioned_against", "caution": caution[1]}
    if _TOP.search(line):
        return found | {"label": "top_choice"}
    if best_for and best_for != "An alternative":
        return found | {"best_for": best_for}
    return found | ({"label": "generic_mention"} if world.dice(number, line).random() < SLIP_RATE else {})


@cache
def _topics() -> list[dict[str, list[str]]]:
    """For each industry, its topics' phrases by the name of the use case."""
    return [
        {topic.need[0].upper() + topic.need[1:]: topic.best_for for topic in industry.questions.values()}
        for industry in world.industries()
    ]


def draft_use_cases(material: Any) -> Any:
    phrases = {phrase.lower() for phrase in material["phrases"]}
    topics = max(_topics(), key=lambda topic: sum(use in phrases for uses in topic.values() for use in uses))
    return {"use_cases": list(dict.fromkeys([*topics, *GENERAL_USES]))[:7]}


def sort_phrases(material: Any) -> Any:
    known = {
        phrase: name
        for topics in _topics()
        for name, phrases in topics.items()
        for phrase in phrases
        if name in material["use_cases"]
    }
    return {
        "phrases": [
            {"phrase": phrase["phrase"], "use_case": known.get(phrase["text"].lower(), "")}
            for phrase in material["phrases"]
        ]
    }
