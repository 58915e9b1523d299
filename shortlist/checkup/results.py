"""Says how each call of a live check went, what it cost, and what to do about it."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Literal, NamedTuple

from index.text.phrases import count_of
from scans.assistants import PROVIDERS, AskError, Fault
from scans.assistants.providers import APPS
from scans.calls import batches, money, pauses, queues, small_model
from scans.models import Batch, Call
from shortlist.checkup import calls, samples
from shortlist.logs import without_secrets


class Diagnosis(NamedTuple):
    """One line of `doctor`."""

    level: Literal["ok", "note", "FAIL"]
    subject: str
    text: str

    def __str__(self) -> str:
        return f"{self.level:<4}  {self.subject}: {self.text}"


REPORT = "If it happens again, add --save FILE and report it."
FIXES: dict[str, str] = {
    Fault.NETWORK: "Check this machine’s connection, and any proxy or base URL that you have set.",
    Fault.TIMEOUT: "Try again, or raise SHORTLIST_CALL_TIMEOUT.",
    Fault.RATE_LIMIT: "Lower its rate or concurrency in the admin, or raise the account’s limits.",
    Fault.SERVER: "The vendor had an error. Try again later.",
    small_model.INVALID: f"Choose another small model in the admin. {REPORT}",
    batches.PAUSED: "It was not sent, because the assistant is paused.",
    batches.CANCELED: "Check the other calls’ costs, and what is left under SHORTLIST_MONTHLY_CAP.",
}


def findings(batch: Batch) -> list[Diagnosis]:
    return [finding(call) for call in batch.calls.select_related("assistant").order_by("assistant", "id")]


def finding(call: Call) -> Diagnosis:
    cost = money.spent(call.log.all())
    subject = f"{call.assistant.name}, {_task(call)} ({cost})"
    if call.state == Call.QUEUED:
        return Diagnosis(
            "note",
            f"{call.assistant.name}, {_task(call)}",
            f"The {queues.queue_of(call.provider).name} took the question. The schedule collects the answer, and"
            " `shortlist doctor` then shows how it went.",
        )
    if _task(call) == calls.QUEUE and not call.economy and (refused := call.log.order_by("number").first()):
        return Diagnosis(
            "note", subject, f"{refused.detail.rstrip('.')}. Scans pay the normal price instead."
        )
    if call.state != Call.State.DONE:
        return Diagnosis("FAIL", subject, _cause_and_fix(call))
    seen, doubts = call.subject_as(calls.CheckSubject), []
    if seen["step"] == calls.SCHEMA:
        text = f"{call.model} returned valid JSON."
    else:
        text = f"{seen['model'] or call.model} gave {count_of(seen['words'], 'word')}"
        text += f" and {count_of(seen['sources'], 'source')}."
    if seen["step"] in (calls.ASK, calls.QUEUE) and call.assistant.search:
        if not seen["searched"] and call.provider in APPS:
            doubts.append("It chose not to search, as an app may.")
        elif not seen["searched"]:
            doubts.append(
                "It chose not to search. If that keeps happening, choose another model in the admin."
            )
        elif not seen["sources"]:
            doubts.append(f"It searched, but no source could be read. {REPORT}")
    if cost.unknown:
        doubts.append(
            f"A call of unknown cost counts as {money.in_dollars(money.reservation(call))} in the caps."
        )
    return Diagnosis("note" if doubts else "ok", subject, " ".join([text, *doubts]))


def _task(call: Call) -> str:
    if call.subject_as(calls.CheckSubject)["step"] == calls.SCHEMA:
        return samples.BY_TITLE[call.subject_as(calls.CheckSubject)["schema"]].use
    return call.subject_as(calls.CheckSubject)["step"]


def _cause_and_fix(call: Call) -> str:
    if call.fault in (Fault.BAD_KEY, Fault.NO_CREDIT, Fault.NO_MODEL):
        text = pauses.explain(call.provider, AskError(Fault(call.fault), call.detail))
        needs_billing = call.fault == Fault.NO_CREDIT and call.assistant.search
        return f"{text} {PROVIDERS[call.provider].search_note}".strip() if needs_billing else text
    return f"{call.detail.rstrip('.')}. {FIXES.get(call.fault, REPORT)}"


def bug_report(batch: Batch, found: Sequence[Diagnosis]) -> str:
    """The results and the vendors' replies as JSON, with no key or password."""
    replies = [
        {
            "provider": call.provider,
            "model": call.model,
            "task": _task(call),
            "attempts": list(call.log.order_by("number").values("fault", "detail", "cost", "usage", "raw")),
        }
        for call in batch.calls.order_by("assistant", "id")
    ]
    report = {
        "versions": {name: version(name) for name in ("shortlist", "openai", "google-genai", "anthropic")},
        "results": [str(finding) for finding in found],
        "calls": replies,
    }
    return without_secrets(json.dumps(report, ensure_ascii=False, indent=1, default=str)) + "\n"
