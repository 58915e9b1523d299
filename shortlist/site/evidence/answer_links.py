"""Links from a pooled page or search to the answers behind it."""

from collections.abc import Iterable
from typing import NamedTuple

from index.sources.recent import RecentAnswer, group_by_question
from shortlist.site.links import window_url
from shortlist.site.window_labels import dated

QUESTIONS = 6


class AnswerLinks(NamedTuple):
    shown: list[tuple[str, list[tuple[str, str]]]]  # a question, with each answer's label and URL
    more: int  # questions


def by_question(answers: Iterable[RecentAnswer]) -> AnswerLinks:
    groups = list(group_by_question(answers).items())
    shown = [(question, [_link(answer) for answer in own]) for question, own in groups[:QUESTIONS]]
    return AnswerLinks(shown, len(groups) - len(shown))


def _link(answer: RecentAnswer) -> tuple[str, str]:
    label = f"{answer.assistant_name}, {dated(answer.window, 'M j')}"
    return label, window_url("answer", answer.window, answer.question_id, answer.assistant)
