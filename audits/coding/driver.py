"""The coding agents' part of an audit: their requests, their runs, and what to do when a call fails."""

from collections import defaultdict

from audits import holds
from audits.agents import next_reader, readers
from audits.coding import app_builder, loop, outcomes, requests
from audits.coding.agents import KINDS, V0, CodingAgent, coding_agents
from audits.coding.models import CodingRun
from audits.conversations import CAUSES, NO_REPLY
from audits.drivers import add_calls
from audits.models import Audit, CallSubject, Kind, RequestSet, Run
from audits.subjects import Subject
from index.jobs.work import Work
from scans.assistants import Fault, Reply
from scans.calls import money
from scans.models import Call

WRITING, STATEMENT = "writing", "statement"
ALL_AGENTS = "Coding agents"
STOPPED_BUILD = "The build ended early: it broke, reached a cap, or asked for a reply that we do not give."


class CodingAgents:
    def estimate(self, subject: Subject, repeated: RequestSet | None) -> money.Spend:
        agents, stored = coding_agents(), requests.stored(repeated)
        if not agents or not requests.spread(subject) or not readers():
            return money.Spend()
        prices = [] if stored else [requests.price(readers()[0], subject)]
        for agent in planned_runs(subject, repeated):
            prices += [*agent.run_prices(), outcomes.price(readers()[0])]
        return money.Spend.of(prices)

    def begin(self, audit: Audit) -> None:
        if audit.subject.kind != Kind.SOFTWARE:
            return
        if not requests.spread(audit.subject):
            _not_run(audit, ALL_AGENTS, "no starter project suits the product’s platforms")
            return
        ready = [agent.kind for agent in planned_runs(audit.subject, audit.request_set)]
        for kind in KINDS:
            if kind not in ready:
                _not_run(audit, f"{kind.name}, as a coding agent", "no API key or model was set")
        if ready and requests.stored(audit.request_set):
            _start_runs(audit)
        elif ready:
            _queue_request_writing(audit, tried=[])

    def record(self, audit: Audit, call: Call, reply: Reply) -> None:
        if call.subject_as(CallSubject)["step"] == WRITING:
            if requests.store(audit, call, reply):
                _start_runs(audit)
            return
        coding = CodingRun.objects.select_related("run").get(run=call.subject_as(CallSubject)["runs"][0])
        coding.run.audit = audit
        if call.subject_as(CallSubject)["step"] == loop.STEP:
            if reply.files:
                app_builder.keep_changes(coding, reply)
            loop.hear(coding, call, reply)
            if not reply.tool_calls:
                _queue_reading(coding, tried=[])
        elif statement := outcomes.read_statement(coding.run, call, reply):
            coding.statement, coding.run.reader = statement, call.model
            outcomes.finish_run(coding=coding)

    def idle(self, audit: Audit) -> None:
        failed: dict[int | None, list[Call]] = defaultdict(list)
        calls = audit.batch.calls.filter(state=Call.State.FAILED, subject__driver=loop.DRIVER)
        for call in calls.defer("request").order_by("id"):
            failed[next(iter(call.subject_as(CallSubject).get("runs", ())), None)].append(call)
        if None in failed and not requests.stored(audit.request_set):
            _queue_request_writing(audit, tried=failed[None])
        for coding in CodingRun.objects.filter(run__in=filter(None, failed), run__status=Run.Status.RUNNING):
            last = failed[coding.run_id][-1]
            if last.subject_as(CallSubject)["step"] != loop.STEP:
                _queue_reading(coding, tried=failed[coding.run_id])
            elif not holds.may_recover([last]):
                is_stopped = (coding.run.agent, last.fault) == (V0.slug, Fault.INCOMPLETE)
                cause = STOPPED_BUILD if is_stopped else CAUSES.get(last.fault, NO_REPLY)
                loop.fail(coding.run, cause, f"{last.fault}: {last.detail}")

    def work(self, audit: Audit) -> list[Work]:
        return [loop.ToolUse(Audit.objects.filter(pk=audit.pk))]


def _not_run(audit: Audit, name: str, reason: str) -> None:
    if (entry := {"name": name, "reason": reason}) not in audit.not_run:
        audit.not_run.append(entry)
        audit.save(update_fields=["not_run"])


def _queue_request_writing(audit: Audit, *, tried: list[Call]) -> None:
    if writer := next_reader(tried):
        add_calls(audit, [requests.writing_call(audit, writer, {"driver": loop.DRIVER, "step": WRITING})])
    elif not holds.may_recover(tried):
        _not_run(audit, ALL_AGENTS, "their requests could not be written")


def planned_runs(subject: Subject, repeated: RequestSet | None) -> list[CodingAgent]:
    """Return the agent of each coding run that such an audit would make."""
    stored = [request.assignment.starter for request in requests.stored(repeated)]
    starters, agents = stored or [starter.slug for starter in requests.spread(subject)], coding_agents()
    return [agent for starter in starters for agent in agents if agent.suits(starter)]


def _start_runs(audit: Audit) -> None:
    if any(entry["name"] == ALL_AGENTS for entry in audit.not_run):  # a resume had the requests written
        audit.not_run = [entry for entry in audit.not_run if entry["name"] != ALL_AGENTS]
        audit.save(update_fields=["not_run"])
    agents, calls = coding_agents(), []
    for request in requests.stored(audit.request_set):
        for agent in (agent for agent in agents if agent.suits(request.assignment.starter)):
            start = app_builder.start_run if agent.kind is V0 else loop.start_run
            calls.append(start(audit, request, agent))
    add_calls(audit, calls)


def _queue_reading(coding: CodingRun, *, tried: list[Call]) -> None:
    run = coding.run
    if reader := next_reader(tried, author=run.assistant):
        subject: CallSubject = {"driver": loop.DRIVER, "step": STATEMENT, "runs": [run.pk]}
        add_calls(run.audit, [outcomes.reading_call(run, reader, subject)])
    elif holds.may_recover(tried):
        return
    elif outcomes.pick_of(coding, run.audit.subject).product:
        outcomes.finish_run(coding=coding)  # the code alone shows the pick
    else:
        loop.fail(run, "What the agent said could not be read.", tried[-1].detail if tried else "")
