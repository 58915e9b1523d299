"""Which model labels an industry or a study, and how it is called."""

from collections.abc import Iterable
from copy import copy
from typing import Any, TypedDict

from django.db import transaction

from index.errors import UserError
from index.locks import lock_industries, lock_industry
from index.models import Assistant, Industry, Window
from scans.calls import small_model
from scans.calls.keys import missing_setting
from scans.calls.withholding import may_read
from scans.models import Batch, Call
from stability import prompts
from stability.models import Classifier, Study

Subject = Industry | Study  # what a report is about


class CallSubject(TypedDict, total=False):
    """What one of a classifier's calls is for."""

    step: str
    classifier: int
    quotes: list[int]  # the assistants whose words it holds
    answers: list[tuple[int, list[int]]]  # each answer to label, with its mentions
    industry: int
    wordings: list[str]  # the phrases to sort
    sample: list[int]  # the answers of a retest


def subject_of(window: Window) -> Subject:
    return window.wave.study if window.kind == Window.Kind.STUDY else window.industry


def owner(subject: Subject) -> dict[str, Any]:
    """Return the lookup that selects a subject's classifiers or report."""
    return {"study" if isinstance(subject, Study) else "industry": subject}


def lock_subjects(subjects: Iterable[Subject]) -> None:
    """Lock the industries whose labels these subjects have."""
    industries: list[int] = []
    for subject in subjects:
        if isinstance(subject, Study):
            industries += subject.waves.values_list("industry", flat=True)
        else:
            industries.append(subject.pk)
    lock_industries(industries)


def pinned(subject: Subject) -> Classifier | None:
    return Classifier.objects.filter(**owner(subject)).select_related("assistant").order_by("id").last()


def proposed(slug: str = "") -> Classifier | None:
    """Return an unsaved classifier for that assistant's small model, or for the first one with a key."""
    readers = small_model.readers()
    assistant = next((reader for reader in readers if slug.lower() in ("", reader.slug)), None)
    if slug and not assistant:
        able = ", ".join(reader.slug for reader in readers) or "none"
        raise UserError(f"{slug!r} is not an assistant with a small model and a key. Choose from: {able}.")
    if not assistant:
        return None
    return Classifier(
        assistant=assistant,
        provider=assistant.provider,
        model=assistant.small_model,
        prompt_version=prompts.LATEST,
    )


def is_same(one: Classifier, other: Classifier) -> bool:
    return (one.provider, str(one)) == (other.provider, str(other))


@transaction.atomic
def pin(*, industry: Industry, classifier: Classifier, replace: bool = True) -> Classifier:
    """Pin the industry's classifier. Earlier labels stay, but are never compared with the new ones."""
    lock_industry(industry.pk)
    current = pinned(industry)
    if current and (not replace or is_same(current, classifier)):
        return current
    new = copy(classifier)
    new.pk, new.industry = None, industry
    new.save()
    return new


def for_window(window: Window) -> Classifier | None:
    """Return the window's classifier, first pinning one if its industry has none."""
    subject = subject_of(window)
    classifier = pinned(subject)
    if not classifier and isinstance(subject, Industry) and (first := proposed()):
        return pin(industry=subject, classifier=first, replace=False)
    return classifier


def obstacle(classifier: Classifier) -> str:
    """Return why the classifier cannot be called, or an empty string if it can."""
    if setting := missing_setting(classifier.provider):
        return f"The classifier {classifier.model} needs {setting}."
    return ""


def as_assistant(classifier: Classifier) -> Assistant:
    """Return the classifier's assistant as it was when pinned, ignoring later edits."""
    assistant = copy(classifier.assistant)
    assistant.provider, assistant.small_model = classifier.provider, classifier.model
    return assistant


def reader_of(classifier: Classifier, author_id: int) -> Assistant | None:
    """Return the model that reads this assistant's words: the pinned one or, if they are withheld, their vendor's."""
    author = Assistant.objects.get(pk=author_id)
    return (
        as_assistant(classifier) if may_read(classifier.provider, author) else small_model.reader_of(author)
    )


def call(
    classifier: Classifier,
    batch: Batch,
    step: str,
    *,
    reader: Assistant,
    subject: CallSubject,
    **request: Any,
) -> Call:
    """Build a call with the prompt named `step`."""
    return small_model.structured_call(
        batch=batch,
        assistant=reader,
        instructions=getattr(prompts.VERSIONS[classifier.prompt_version], step),
        subject={"step": step, "classifier": classifier.pk, **subject},
        **request,
    )
