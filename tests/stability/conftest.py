import json
from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from index.jobs.work import drain
from scans import schedule
from scans.calls import batches
from scans.calls.sending import Calls
from scans.models import Batch
from stability import reports
from tests.factories import make_industry
from tests.shared_rows import built_once

USES = ["Mornings", "Evenings", "Travel", "Gifts", "Value", "Iced", "Baking"]
KINDS = {"Fernly": "top_choice", "Oakwell": "one_of_many", "Mossgrove": "cautioned_against"}


def text_for(number):
    return (
        f"Buy **Fernly**. Oakwell is best for occasion {number}. Skip Mossgrove, since its tins <b>rust</b>."
    )


class Reader:
    """A synthetic classifier for answers made by `text_for`. `edit` may spoil its replies."""

    def __init__(self):
        self.asked, self.edit = [], lambda title, reply: reply

    def __call__(self, title, prompt):
        self.asked.append(title)
        material = json.loads(prompt.splitlines()[-1])
        if title == "MentionLabels":
            reply = {"labels": [self.label(a, m) for a in material["answers"] for m in a["mentions"]]}
        elif title == "DraftedUseCases":
            reply = {"use_cases": list(USES)}
        else:
            reply = {
                "phrases": [
                    {"phrase": phrase["phrase"], "use_case": "travel"} for phrase in material["phrases"]
                ]
            }
        return json.dumps(self.edit(title, reply))

    def label(self, answer, mention):
        phrase = answer["text"].partition("best for ")[2].partition(".")[0]
        return {
            "mention": mention["mention"],
            "label": KINDS.get(mention["brand"], "generic_mention"),
            "best_for": phrase if mention["brand"] == "Oakwell" else "",
            "caution": "its tins <b>rust</b>",
        }


@pytest.fixture
def reader(simulator):
    simulator.structured = Reader()
    simulator.answer = lambda provider, question: text_for(question.split()[-1].rstrip("?"))
    return simulator.structured


@built_once
def tea_catalog():
    return make_industry(questions=2, open=True)


@pytest.fixture
def teas(reader, tea_catalog):
    return tea_catalog


def work():
    """Do whatever is due, in this thread."""
    calls = Calls()
    while batches.still_working(Batch.objects.all()):
        for lane in calls.wanted():
            drain(calls, lane, stop=lambda: False)
    reports.compute_due()


@contextmanager
def days_later(days):
    now = timezone.now
    with patch.object(timezone, "now", lambda: now() + timedelta(days=days)):
        yield


def day(number):
    return timezone.now().date() + timedelta(days=number)


@pytest.fixture
def freeze(teas, command, tmp_path):
    def run(*options, days=(0, 1, 28), more="", **changes):
        plan = {
            "name": '"Spring"',
            "industries": '["teas"]',
            "panel": '["chatgpt"]',
            "waves": f"[{', '.join(str(day(each)) for each in days)}]",
        }
        lines = [f"{key} = {value}" for key, value in (plan | changes).items()]
        (tmp_path / "plan.toml").write_text("\n".join([*lines, more]))
        return command("study", "freeze", tmp_path / "plan.toml", *options)

    return run


def collect(*days):
    for day in days:
        with days_later(day):
            schedule.tick()
            work()
