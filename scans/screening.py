"""Finds the replies of a scan that came with HTTP 200 but are not answers. It knows no phrases and no language."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from index.models import Answer, PanelMember, Window
from index.models.windows import text_hash
from index.windows import habits
from scans.assistants import Fault
from scans.calls import batches
from scans.models import Attempt, Batch, Call

# With fewer, real answers often fall below half of their usual share, or name nobody, by chance.
FEWEST_QUESTIONS = 5


def ask_key(member: PanelMember, question_id: int) -> str:
    return f"{member.slug} {question_id}"


def remove_canned(window: Window, batch: Batch) -> None:
    """Take canned messages out of a locked window. Their asks wait for another attempt, if they have one left."""
    # A message stays canned when a retry brings it back for fewer questions. The attempts' details remember it.
    earlier = Attempt.objects.filter(call__batch=batch, fault=Fault.CANNED)
    known = set(earlier.values_list("call__assistant", "detail"))
    alike = defaultdict(list)
    for answer in window.answers.select_related("member").defer("raw", "citations"):
        digest = text_hash(habits.wording(answer.text))[:12]
        detail = f"It gave one canned reply to several questions (reply {digest})."
        alike[answer.member.assistant_id, detail].append(answer)
    calls = []
    for (assistant, detail), answers in alike.items():
        if len(answers) >= habits.CANNED_FROM or (assistant, detail) in known:
            calls += _discard(batch, answers, Fault.CANNED, detail)
    if calls and not batch.is_past_deadline:
        due_at = timezone.now() + timedelta(seconds=settings.CALL_BACKOFF)
        retried = batch.calls.filter(pk__in=calls, attempts__lt=F("attempt_limit"))
        retried.update(state=Call.State.WAITING, due_at=due_at)


@dataclass(frozen=True)
class Suspect:
    member: PanelMember
    finding: str  # a sentence


def suspects(window: Window) -> list[Suspect]:
    """The assistants whose answers name a roster brand far less often than they should."""
    matcher, panel = window.matcher(), window.panel.in_bulk()
    naming = defaultdict(list)
    for member_id, text in window.answers.order_by("member").values_list("member", "text"):
        naming[panel[member_id]].append(bool(matcher.mentions(text)))
    usual = habits.usual_naming(window)
    has_few_questions = window.question_set.items.count() < FEWEST_QUESTIONS
    found = []
    for member, own in naming.items():
        others = [names for other, answers in naming.items() if other != member for names in answers]
        expected = usual.get(member.assistant_id, sum(others) / max(len(others), 1))
        if has_few_questions:
            is_suspect = not any(own) and (expected == 1 or not any(others))
        else:
            is_suspect = not any(own) or habits.is_far_below(sum(own), len(own), expected)
        if is_suspect:
            finding = f"{member.name} named a tracked brand in {sum(own)} of its {len(own)} replies"
            found.append(
                Suspect(
                    member, f"{finding}, where {expected:.0%} was expected." if expected else f"{finding}."
                )
            )
    return found


def remove_suspect(batch: Batch, found: Sequence[Suspect]) -> str:
    """Take these assistants' answers out of a locked window, and return the sentences that tell readers."""
    for suspect in found:
        _discard(batch, list(suspect.member.answers.all()), batches.SUSPECT, suspect.finding)
    return " ".join(f"{suspect.finding} Those replies are not counted." for suspect in found)


def _discard(batch: Batch, answers: Sequence[Answer], fault: str, detail: str) -> list[int]:
    """Turn answers into failed asks, and return the calls' ids. Each reply stays with its attempt."""
    calls = []
    for answer in answers:
        call = batch.calls.get(key=ask_key(answer.member, answer.question_id))
        call.log.filter(fault="", raw__isnull=True).exclude(ended_at=None).update(
            fault=fault, detail=detail, raw=answer.raw
        )
        calls.append(call.pk)
    batch.calls.filter(pk__in=calls).update(state=Call.State.FAILED, fault=fault, detail=detail)
    Answer.objects.filter(pk__in=[answer.pk for answer in answers]).delete()
    return calls
