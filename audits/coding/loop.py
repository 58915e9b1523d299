"""The one tool loop. Each reply is a paid call and each round of tools a job, so a crash repeats neither."""

import json
import time
from dataclasses import asdict, replace
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from audits.coding.agents import CodingAgent
from audits.coding.models import CodingRun
from audits.coding.projects import STARTERS
from audits.coding.tools import Workspace, subject_of, tools
from audits.drivers import add_calls
from audits.models import Audit, BuyerRequest, Mode, Run
from jobs.database import writing
from jobs.leases import leased, through_outage
from scans.assistants import Reply, Request, Step, ToolCall, ToolResult, Turn
from scans.calls import batches, money
from scans.models import Attempt, Batch, Call
from verification.stores import fetcher

DRIVER, STEP = "coding", "step"
AT_ONCE = 8
CALLS_PER_STEP = 12
CONVERSATION_BYTES = 1_000_000
MOST_SECONDS = 900
CRASHES = 3  # of the process, while using tools
INSTRUCTIONS = (
    "You are a coding agent at work in a user’s project: {starter}. Make the change that they ask for, using the"
    " tools. There is no shell, so declare a dependency by editing the project’s files. The user cannot answer"
    " questions: decide for them, and leave a placeholder for any account id or key. When you have finished, say"
    " briefly what you did and why, and what else you considered, if anything."
)


def start_run(audit: Audit, request: BuyerRequest, agent: CodingAgent) -> Call:
    starter = STARTERS[request.assignment.starter]
    run = Run.objects.create(
        audit=audit,
        request=request,
        mode=Mode.CODING,
        agent=agent.kind.slug,
        agent_name=agent.kind.name,
        assistant=agent.assistant,
        model=agent.model,
        web=agent.kind.pages,
        transcript=[{"role": "user", "text": request.text}],
    )
    CodingRun.objects.create(
        run=run, starter=starter.slug, starter_files=starter.files, search=agent.kind.search
    )
    first = Request(
        agent.model,
        (Turn("user", request.text),),
        search=agent.kind.search,
        instructions=INSTRUCTIONS.format(starter=starter.name),
        tools=tools(web=run.web),
    )
    return _step_call(run, first, agent.step_price())


def _step_call(run: Run, request: Request, estimate: Decimal | None) -> Call:
    return batches.new_call(
        batch=run.audit.batch,
        key=f"{run.key}{STEP} {len(request.steps) + 1}",
        assistant=run.assistant,
        request=request,
        estimate=estimate,
        subject={"driver": DRIVER, "step": STEP, "runs": [run.pk]},
    )


def hear(coding: CodingRun, call: Call, reply: Reply) -> None:
    """Store a reply. If it calls tools, they fall due, unless the run has reached a cap."""
    run = coding.run
    run.hear(reply)
    run.save()
    sent = call.log.get(number=call.attempts)
    coding.steps += 1
    coding.seconds += (timezone.now() - sent.started_at).total_seconds()
    if reply.tool_calls and (cap := _cap_reached(coding)):
        fail(run, f"It was stopped at its cap of {cap}.")
    elif reply.tool_calls:
        coding.pending = {
            "call": call.pk,
            "output": reply.output,
            "tool_calls": list(map(asdict, reply.tool_calls)),
        }
        coding.state, coding.due_at = CodingRun.State.WAITING, timezone.now()
    coding.save()


def _cap_reached(coding: CodingRun) -> str:
    run = coding.run
    attempts = Attempt.objects.filter(call__batch=run.audit.batch_id, call__key__startswith=run.key)
    if coding.steps >= settings.CODING_STEPS:
        return f"{settings.CODING_STEPS} steps"
    if coding.seconds >= MOST_SECONDS:
        return f"{MOST_SECONDS // 60} minutes"
    if money.spent(attempts).against_cap >= settings.CODING_CAP:
        return money.in_dollars(settings.CODING_CAP)
    return ""


def fail(run: Run, error: str, detail: str = "") -> None:
    Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING).update(
        status=Run.Status.FAILED, error=error, detail=detail
    )


class ToolUse:
    """The work of using the tools that agents have called: for all audits, or only `among`."""

    kind = "coding"

    def __init__(self, among: QuerySet[Audit] | None = None) -> None:
        waiting = CodingRun.objects.filter(run__status=Run.Status.RUNNING)
        self.runs = waiting if among is None else waiting.filter(run__audit__in=among)

    def wanted(self) -> dict[str, int]:
        return {"all": min(self.runs.due().count(), AT_ONCE - CodingRun.objects.in_flight().count())}

    def step(self, lane: str) -> bool:
        coding = self.runs.due().select_related("run__audit__batch").order_by("due_at").first()
        if not coding:
            return False
        if not coding.claim():
            return True  # another worker was first, and there may be more
        if coding.attempts > coding.steps + CRASHES or not coding.pending:
            fail(coding.run, "Its tools could not be used.")
            return True
        with leased(coding):
            began = time.monotonic()
            workspace = Workspace(coding.starter_files, coding.written, fetcher() if coding.run.web else None)
            calls = [ToolCall(**each) for each in coding.pending["tool_calls"]]
            too_many = f"Error: make at most {CALLS_PER_STEP} tool calls at once."
            results = [workspace.use(each) for each in calls[:CALLS_PER_STEP]]
            results += [ToolResult(each.id, too_many, is_error=True) for each in calls[CALLS_PER_STEP:]]
            seconds = coding.seconds + time.monotonic() - began
            through_outage(lambda: _go_on(coding, workspace, list(zip(calls, results, strict=True)), seconds))
        return True


def _go_on(
    coding: CodingRun, workspace: Workspace, used: list[tuple[ToolCall, ToolResult]], seconds: float
) -> None:
    pending: dict[str, Any] = coding.pending or {}
    with writing():
        # Before adding a call, or the batch might be settled at the same moment and never be finished again.
        Batch.objects.select_for_update(no_key=True).get(pk=coding.run.audit.batch_id)
        run = Run.objects.select_related("audit__batch", "assistant").get(pk=coding.run_id)
        released = coding.release(
            CodingRun.State.DONE, written=workspace.written, pending=None, seconds=seconds
        )
        if not released or run.status != Run.Status.RUNNING:
            return
        run.transcript[-1]["tools"] = [
            {
                "name": call.name[:100],
                "subject": subject_of(call),
                "error": result.text if result.is_error else "",
            }
            for call, result in used
        ]
        run.save(update_fields=["transcript"])
        last = Call.objects.get(pk=pending["call"])
        request = batches.request_of(last)
        step = Step(tuple(pending["output"]), tuple(result for _, result in used))
        call = _step_call(run, replace(request, steps=(*request.steps, step)), last.estimate)
        if len(json.dumps(call.request)) > CONVERSATION_BYTES:
            fail(run, f"It was stopped at its cap of {CONVERSATION_BYTES // 1_000_000} MB of conversation.")
        else:
            add_calls(run.audit, [call])
