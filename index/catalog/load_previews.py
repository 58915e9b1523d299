"""Describes what a load would change, by running it and rolling it back."""

from collections.abc import Callable

from django.db import transaction

from index.catalog.changelog import edits_between, states
from index.models import Brand, Industry


@transaction.atomic
def preview_load(run: Callable[[], object]) -> list[str]:
    """Return a line for each change that `run` would make to brands and questions. Nothing is saved."""
    brands, questions = states(Brand.objects.all()), _questions()
    run()
    lines = []
    for edit in edits_between(brands, states(Brand.objects.all())):
        lines += [f"{edit.after.name}: {line}" for line in edit.lines]
    for industry, now in _questions().items():
        before = questions.get(industry, [])
        lines += [f"{industry}: No longer asks “{text}”" for text in before if text not in now]
        lines += [f"{industry}: Now asks “{text}”" for text in now if text not in before]
        if now != before and set(now) == set(before):
            lines.append(f"{industry}: Asks its questions in another order")
    transaction.set_rollback(True)
    return lines


def _questions() -> dict[Industry, list[str]]:
    found = {}
    for industry in Industry.objects.all():
        if current := industry.current_questions():
            found[industry] = [question.text for question in current.questions()]
    return found
