"""The one tool loop. Each reply is a paid call and each round of tools a job, so a crash repeats neither."""

import json
import time
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audits.coding.agents import CodingAgent
from audits.coding.models import CodingRun
from audits.coding.projects import STARTERS
from audits.coding.tools import Workspace, subject_of, tools
from audits.drivers import add_calls
from audits.models import Audit, BuyerRequest, CallSubject, Mode, Run
from index.jobs.claiming import JobWork
from index.jobs.database import writing
from scans.assistants import Reply, Request, Step, ToolCall, ToolResult, Turn
from scans.calls import batches, money
from scans.models import Attempt, Batch, Call
from verification.stores import fetcher

DRIVER, STEP = "coding", "step"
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


def create_run(audit: Audit, request: BuyerRequest, agent: CodingAgent) -> CodingRun:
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
    return CodingRun.objects.create(
        run=run, starter=starter.slug, starter_files=starter.files, search=agent.kind.search
    )


def start_run(audit: Audit, request: BuyerRequest, agent: CodingAgent) -> Call:
    coding = create_run(audit, request, agent)
    first = Request(
        agent.model,
        (Turn("user", request.text),),
        search=agent.kind.search,
        instructions=INSTRUCTIONS.format(starter=coding.starter_name),
        tools=tools(web=coding.run.web),
    )
    return step_call(coding.run, first, agent.step_price())


def step_call(run: Run, request: Request, estimate: Decimal | None) -> Call:
    return batches.new_call(
        batch=run.audit.batch,
        key=f"{run.key}{STEP} {len(request.steps) + 1}",
        assistant=run.assistant,
        request=request,
        estimate=estimate,
        subject=CallSubject(driver=DRIVER, step=STEP, runs=[run.pk]),
    )


def hear(coding: CodingRun, call: Call, reply: Reply) -> None:
    """Store a reply. If it calls tools, they become due, unless the run has reached a cap."""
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


@dataclass(frozen=True)
class ToolRound:
    """The outcome of the tool calls in one reply."""

    workspace: Workspace
    used: list[tuple[ToolCall, ToolResult]]
    seconds: float


class ToolUse(JobWork[CodingRun, ToolRound]):
    """Runs the tools that agents have called: for all audits, or only those `among` a given set."""

    kind = "coding"
    at_once = 8

    def __init__(self, among: QuerySet[Audit] | None = None) -> None:
        runs = CodingRun.objects.filter(run__status=Run.Status.RUNNING).select_related("run__audit__batch")
        super().__init__(runs if among is None else runs.filter(run__audit__in=among))

    def attempt_limit(self, job: CodingRun) -> int:
        return job.steps + CRASHES

    def perform(self, job: CodingRun) -> ToolRound:
        assert job.pending
        began = time.monotonic()
        workspace = Workspace(job.starter_files, job.written, fetcher() if job.run.web else None)
        calls = [ToolCall(**call) for call in job.pending["tool_calls"]]
        too_many = f"Error: make at most {CALLS_PER_STEP} tool calls at once."
        results = [workspace.use(call) for call in calls[:CALLS_PER_STEP]]
        results += [ToolResult(call.id, too_many, is_error=True) for call in calls[CALLS_PER_STEP:]]
        return ToolRound(workspace, list(zip(calls, results, strict=True)), time.monotonic() - began)

    def record(self, job: CodingRun, result: ToolRound) -> None:
        _send_results(job, result.workspace, result.used, job.seconds + result.seconds)

    @transaction.atomic
    def give_up(self, job: CodingRun, error: Exception | None) -> None:
        if job.release(CodingRun.State.FAILED):
            fail(job.run, "Its tools could not be used.")


def _send_results(
    coding: CodingRun, workspace: Workspace, used: list[tuple[ToolCall, ToolResult]], seconds: float
) -> None:
    """Store a round of tool use, and add the call that gives its results to the agent."""
    pending: dict[str, Any] = coding.pending or {}
    with writing():
        # Lock the batch first, or it might be settled just as the call is added and never finish again.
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
        call = step_call(run, replace(request, steps=(*request.steps, step)), last.estimate)
        if len(json.dumps(call.request)) > CONVERSATION_BYTES:
            fail(run, f"It was stopped at its cap of {CONVERSATION_BYTES // 1_000_000} MB of conversation.")
        else:
            add_calls(run.audit, [call])
