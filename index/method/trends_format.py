"""The compact form in which counted windows are stored and put in bundles. It holds no answer text.

A window is a record for each assistant. Each string has one character for each question of a shared list:

    {"chatgpt": {"answered": "1101", "named": {"fernly": "1001"}, "unknown": []}}
"""

from collections.abc import Mapping, Sequence

from index.method.bundle_types import PackedAssistant
from index.method.tally import Named
from index.method.trends import WindowAnswers


def questions_of(windows: Sequence[WindowAnswers]) -> list[str]:
    return sorted({answer.question for window in windows for answer in window.answers})


def pack(window: WindowAnswers, questions: Sequence[str]) -> dict[str, PackedAssistant]:
    packed: dict[str, PackedAssistant] = {}
    for assistant in sorted({answer.assistant for answer in window.answers}):
        brands = {answer.question: answer.brands for answer in window.of(assistant).answers}
        in_order = [brands.get(question, ()) for question in questions]
        packed[assistant] = {
            "answered": "".join("1" if question in brands else "0" for question in questions),
            "named": {
                slug: "".join("1" if slug in named else "0" for named in in_order)
                for slug in sorted(set().union(*in_order))
            },
            "unknown": sorted(window.unknown.get(assistant, ())),
        }
    return packed


def unpack(packed: Mapping[str, PackedAssistant], questions: Sequence[str]) -> WindowAnswers:
    """Reverses `pack`, except that an answer's brands are in alphabetical order."""
    answers = []
    for assistant, record in sorted(packed.items()):
        named = sorted(record["named"].items())
        for place, question in enumerate(questions):
            if record["answered"][place] == "1":
                brands = tuple([slug for slug, flags in named if flags[place] == "1"])
                answers.append(Named(question, assistant, brands))
    unknown = {assistant: record["unknown"] for assistant, record in packed.items() if record["unknown"]}
    return WindowAnswers(answers, unknown)
