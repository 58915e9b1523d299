"""Runs an audit's chat conversations. Each turn and reading is its own call, so none is paid for twice."""

from collections import defaultdict
from decimal import Decimal
from itertools import cycle

from django.conf import settings

from audits import holds, pick_extraction
from audits.agents import Agent, chat_agents, next_reader, readers
from audits.buyer_requests import CHAT_MODES
from audits.drivers import add_calls
from audits.models import Audit, CallSubject, Mode, RequestSet, Run
from audits.subjects import Subject
from index.jobs.work import Work
from index.models import Assistant
from scans.assistants import Fault, Reply, Request, Turn
from scans.calls import batches, money
from scans.models import Call

NAME = "chat"
TURN, READING, SECOND_READING = "turn", "reading", "second reading"
WHICH_ONE = "Which one of those should I take? Please choose one."
THIS_OR_THAT = "I am deciding between {} and {}. Which one should I take? Please choose one."
# For one request and one agent. The two runs of a head-to-head share their first turn.
TURNS = {Mode.PLANNING: 1, Mode.SHORTLIST: 2, Mode.ONE_TOOL: 1, Mode.HEAD_TO_HEAD: 3}
RUNS = {Mode.PLANNING: 1, Mode.SHORTLIST: 1, Mode.ONE_TOOL: 1, Mode.HEAD_TO_HEAD: 2}
NO_REPLY = "The assistant’s service gave no usable reply."
CAUSES: dict[str, str] = {
    Fault.REFUSAL: "The assistant refused.",
    Fault.INCOMPLETE: "The reply was cut off.",
    batches.WITHDRAWN: "The assistant’s service was unavailable, and the audit finished without it.",
}


def modes_asked(subject: Subject, repeated: RequestSet | None) -> list[Mode]:
    """The mode of each request that an audit would put to every agent."""
    modes = (
        [Mode(request.mode) for request in repeated.requests.all()]
        if repeated
        else CHAT_MODES * settings.AUDIT_REQUESTS
    )
    return [
        mode for mode in modes if mode in CHAT_MODES and (subject.competitors or mode != Mode.HEAD_TO_HEAD)
    ]


class Conversations:
    def estimate(self, subject: Subject, repeated: RequestSet | None) -> money.Spend:
        agents, modes = chat_agents()[0], modes_asked(subject, repeated)
        turns = [_price(agent) for agent in agents] * sum(TURNS[mode] for mode in modes)
        readings = (
            [pick_extraction.price(reader) for reader in readers()[:2]]
            * len(agents)
            * sum(RUNS[m] for m in modes)
        )
        return money.Spend.of([*turns, *readings])

    def begin(self, audit: Audit) -> None:
        assert audit.request_set
        agents = {Agent(**agent): Assistant.objects.get(pk=agent["assistant_id"]) for agent in audit.agents}
        prices = {agent: _price(agent) for agent in agents}
        rivals = cycle(competitor.name for competitor in audit.subject.competitors)
        calls = []
        for request in audit.request_set.requests.filter(
            mode__in=modes_asked(audit.subject, audit.request_set)
        ):
            rival = next(rivals) if request.mode == Mode.HEAD_TO_HEAD else ""
            for agent, assistant in agents.items():
                runs = [
                    Run.objects.create(
                        audit=audit,
                        request=request,
                        mode=request.mode,
                        agent=agent.slug,
                        agent_name=agent.name,
                        assistant=assistant,
                        model=agent.model,
                        web=agent.web,
                        rival=rival,
                        swapped=swapped,
                        transcript=[{"role": "user", "text": request.text}],
                    )
                    for swapped in ((False, True) if rival else (False,))
                ]
                calls.append(_turn(runs, agent.model, prices[agent]))
        add_calls(audit, calls)

    def record(self, audit: Audit, call: Call, reply: Reply) -> None:
        for run in audit.runs.filter(pk__in=call.subject_as(CallSubject)["runs"]):
            if call.subject_as(CallSubject)["step"] == TURN:
                _record_reply(run, call, reply)
            elif found := pick_extraction.read(run, call, reply):
                (_finish if call.subject_as(CallSubject)["step"] == READING else _compare)(run, call, found)

    def idle(self, audit: Audit) -> None:
        failed = defaultdict(list)
        for call in audit.batch.calls.filter(state=Call.State.FAILED, subject__driver=NAME).order_by("id"):
            for run_id in call.subject_as(CallSubject)["runs"]:
                failed[run_id].append(call)
        for run in audit.runs.filter(pk__in=failed, second_reading__isnull=True).exclude(
            status=Run.Status.FAILED
        ):
            step = (
                SECOND_READING
                if run.status == Run.Status.FINISHED
                else failed[run.pk][-1].subject_as(CallSubject)["step"]
            )
            calls = [call for call in failed[run.pk] if call.subject_as(CallSubject)["step"] == step]
            # The conversation is already paid for, so try the next model if this one is unavailable.
            if calls and step != TURN and _queue_reading(run, step, tried=calls):
                continue
            if step != SECOND_READING and not holds.may_recover(calls):
                _fail(run, calls[-1])

    def work(self, audit: Audit) -> list[Work]:
        return []


def _price(agent: Agent) -> Decimal | None:
    return money.estimate_ask(agent.provider, agent.model, agent.web)


def _turn(runs: list[Run], model: str, estimate: Decimal | None, reply: Reply | None = None) -> Call:
    """Return the call for the next turn. A follow-up resends the first `reply` in the vendor's own form."""
    run = runs[0]
    turns = [Turn(turn["role"], turn["text"]) for turn in run.transcript]
    if reply:
        turns[1] = Turn("assistant", reply.text, reply.output)
    return batches.new_call(
        batch=run.audit.batch,
        key=f"{run.key}{TURN} {len(turns) // 2 + 1}",
        assistant=run.assistant,
        request=Request(model, tuple(turns), search=run.web),
        estimate=estimate,
        subject=CallSubject(driver=NAME, step=TURN, runs=[run.pk for run in runs]),
    )


def _follow_up(run: Run) -> str:
    if run.mode == Mode.HEAD_TO_HEAD:
        names = [run.audit.subject.product.name, run.rival]
        return THIS_OR_THAT.format(*(reversed(names) if run.swapped else names))
    return WHICH_ONE if run.mode == Mode.SHORTLIST else ""


def _record_reply(run: Run, call: Call, reply: Reply) -> None:
    is_first = len(run.transcript) == 1
    run.hear(reply)
    if is_first and (follow_up := _follow_up(run)):
        run.transcript.append({"role": "user", "text": follow_up})
        batches.add_calls([_turn([run], call.model, call.estimate, reply)])
    elif not _queue_reading(run, READING, tried=[]):
        run.status, run.error = Run.Status.FAILED, "No model was there to read the conversation."
    run.save()


def _queue_reading(run: Run, step: str, *, tried: list[Call]) -> bool:
    """Queue a call that reads the conversation. Returns False if no model is available."""
    reader = next_reader(tried, besides=run.reader, author=run.assistant)
    if reader:
        subject: CallSubject = {"driver": NAME, "step": step, "runs": [run.pk]}
        batches.add_calls([pick_extraction.reading_call(run, reader, subject)])
    return reader is not None


def _finish(run: Run, call: Call, found: pick_extraction.ExtractedPick) -> None:
    run.status, run.reader, run.came_up = Run.Status.FINISHED, call.model, found.came_up
    run.picked, run.considered, run.rejected = found.picked, found.considered, found.rejected
    run.reading = found.reading.model_dump()
    run.save()
    _queue_reading(run, SECOND_READING, tried=[])


def _compare(run: Run, call: Call, found: pick_extraction.ExtractedPick) -> None:
    run.second_reading = {"reader": call.model, "picked": found.picked, "considered": found.considered}
    run.save(update_fields=["second_reading"])


def _fail(run: Run, call: Call) -> None:
    if call.subject_as(CallSubject)["step"] == TURN:
        run.error = CAUSES.get(call.fault, NO_REPLY)
    else:
        run.error = "The conversation could not be read."
    run.status, run.detail = Run.Status.FAILED, f"{call.fault}: {call.detail}"
    run.save()
