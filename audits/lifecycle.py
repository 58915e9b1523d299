"""Starting, resuming and ending an audit, and who may see its report."""

from dataclasses import asdict, dataclass
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from audits import buyer_requests, holds, leads
from audits.agents import Agent, chat_agents, next_reader, readers
from audits.drivers import DRIVERS, PURPOSE
from audits.models import Audit, AuditRequest, CallSubject, Closing, Product, RequestSet, Run, new_token
from audits.products import standing_of, subject_of
from audits.subjects import Subject
from index.errors import UserError
from index.models import Assistant, Result
from scans.assistants import Reply
from scans.assistants.providers import APP_BUILDERS
from scans.calls import batches, money, retries
from scans.calls.keys import require_keys
from scans.calls.pauses import unpause
from scans.models import Batch, Call

WRITER = "writer"  # in a call's subject, in place of a driver's name


@dataclass(frozen=True)
class Plan:
    subject: Subject
    agents: list[Agent]
    not_run: list[dict[str, str]]
    repeated: RequestSet | None
    cost: money.Spend
    standing: Result | None
    paused: list[str]  # the assistants that it would have to wait for
    emails_owner: bool


def require_agents() -> None:
    """Raise a UserError unless there are assistants to ask, and one to write the requests and read the replies."""
    chat_agents()
    if not readers():
        raise UserError(
            "No assistant with a key has a small model, to write and read. Give one in the admin."
        )


def plan(product: Product, *, new_requests: bool = False) -> Plan:
    """What a new audit would do. Nothing is changed."""
    subject = subject_of(product)
    agents, not_run = chat_agents()
    require_agents()
    if not subject.competitors:
        not_run.append({"name": "Head-to-heads", "reason": "no competitor is listed"})
    repeated = None if new_requests else buyer_requests.stored_requests(product, subject)
    writing = money.Spend.of([] if repeated else [buyer_requests.price(readers()[0])])
    cost = sum((driver.estimate(subject, repeated) for driver in DRIVERS.values()), writing)
    paused = Assistant.objects.filter(pk__in=[agent.assistant_id for agent in agents]).exclude(paused="")
    names = [assistant.name for assistant in paused]
    owner = leads.follower_of(product)
    return Plan(
        subject, agents, not_run, repeated, cost, standing_of(product), names, bool(owner and owner.email)
    )


def cost_to_finish(audit: Audit) -> money.Spend:
    """The whole estimate less what was spent, since later turns and readings are not calls yet."""
    drivers = DRIVERS.values()
    whole = sum((driver.estimate(audit.subject, audit.request_set) for driver in drivers), money.Spend())
    waiting = money.Spend.of(batches.remaining_estimates(audit.batch))
    return money.Spend(max(whole.known - audit.batch.committed, waiting.known), waiting.unknown)


def require_idle(product: Product) -> None:
    if product.audits.running().exists():
        raise UserError(f"An audit of {product} is already under way.")


def require_running(audit: Audit) -> None:
    if not Audit.objects.running().filter(pk=audit.pk).exists():
        raise UserError(f"{audit} has ended.")


@transaction.atomic
def start_audit(
    *,
    product: Product,
    new_requests: bool = False,
    budget: Decimal | None = None,
    example: bool = False,
    unattended: bool = False,
    request: AuditRequest | None = None,
) -> Audit:
    """Start an audit. An `unattended` one waits out a short outage before it is held."""
    Product.objects.select_for_update(no_key=True).get(pk=product.pk)
    require_idle(product)
    planned = plan(product, new_requests=new_requests)
    audit = Audit.objects.create(
        product=product,
        snapshot=planned.subject.as_data(),
        agents=[asdict(agent) for agent in planned.agents],
        not_run=planned.not_run,
        batch=Batch.objects.create(
            purpose=PURPOSE,
            cap=settings.AUDIT_CAP if budget is None else budget,
            spare_rounds=retries.SPARE_ROUNDS if unattended else 0,
        ),
        previous=product.audits.filter(status=Audit.Status.FINISHED).first(),
        standing=planned.standing,
        simulated=settings.SIMULATED,
        example=example,
    )
    Closing.objects.create(audit=audit)
    if request:
        leads.attach(request, audit)
    else:
        leads.follow_redo(audit)
    if planned.repeated:
        _begin(audit, planned.repeated)
    else:
        _ask_for_requests(audit, readers()[0])
    return audit


def calls_to_resume(audit: Audit) -> list[Call]:
    """What resuming the audit would send. A UserError says why it cannot be resumed."""
    require_running(audit)
    if audit.hold == Audit.Hold.NAMES:
        raise UserError(f"{audit} has nothing left to ask. {audit.failure} {holds.ADVICE[Audit.Hold.NAMES]}")
    calls = list(audit.batch.calls.unended().order_by("id"))
    if audit.hold and not (calls := calls + holds.calls_to_resume(audit)):
        raise UserError(f"{audit} has no call that is worth sending again. {audit.failure} Abandon it.")
    require_keys(call.provider for call in calls)
    return calls


@transaction.atomic
def resume_audit(*, audit: Audit, budget: Decimal | None = None) -> None:
    """Continue the audit, spending up to `budget` more. No call that has its reply is sent again."""
    batches.lock(audit.batch)
    audit.refresh_from_db()
    calls, budget = calls_to_resume(audit), settings.AUDIT_CAP if budget is None else budget
    if calls and (needed := money.reservation(calls[0])) > budget:
        raise UserError(
            f"{audit} was not resumed: {money.in_dollars(budget)} does not cover its next call, which is"
            f" estimated at {money.in_dollars(needed)}."
        )
    if audit.hold:
        unpause(assistants=Assistant.objects.filter(pk__in=[call.assistant_id for call in calls]))
        holds.send_again(audit, holds.calls_to_resume(audit))
        holds.lift(audit)
    batches.resume(batch=audit.batch, budget=budget)


def try_paused_again() -> None:
    """Resume the paused assistants when staff start an audit, since a key may have been fixed."""
    asked = Q(pk__in=[agent.assistant_id for agent in chat_agents()[0]]) | Q(provider__in=APP_BUILDERS)
    unpause(assistants=Assistant.objects.filter(asked))


@transaction.atomic
def abandon_audit(*, audit: Audit) -> None:
    batches.lock(audit.batch)
    if not end(audit, Audit.Status.ABANDONED, "It was given up before it had finished."):
        raise UserError(f"{audit} has ended.")
    batches.cancel(batch=audit.batch, reason="The audit was abandoned.")
    audit.runs.filter(status=Run.Status.RUNNING).update(
        status=Run.Status.FAILED, error="The audit was given up."
    )


def conclude(audit: Audit) -> None:
    """Finish an audit whose runs and site check are done, unless staff must look at a name first."""
    if not holds.hold_for_names(audit):
        end(audit, Audit.Status.FINISHED)


def require_finishable(audit: Audit) -> None:
    if not Audit.objects.held().filter(pk=audit.pk).exists():
        raise UserError(f"{audit} is not held.")
    if shortfall := holds.why_incomplete(audit):
        raise UserError(f"{audit} cannot be finished. {shortfall}")


@transaction.atomic
def finish_as_it_is(*, audit: Audit) -> None:
    """Overrule a hold: accept the names as counted, or go on without the runs that an outage keeps waiting."""
    batches.lock(audit.batch)
    audit.refresh_from_db()
    require_finishable(audit)
    if audit.hold == Audit.Hold.NAMES:
        end(audit, Audit.Status.FINISHED)
    else:
        holds.stop_waiting(audit=audit)


def end(audit: Audit, status: Audit.Status, failure: str = "") -> bool:
    """End the audit. Returns whether it was still running."""
    row = Audit.objects.running().filter(pk=audit.pk)
    if not row.update(status=status, failure=failure, hold="", retry_at=None, ended_at=timezone.now()):
        return False
    if status == Audit.Status.FINISHED:
        leads.report_ready(Audit.objects.get(pk=audit.pk))
    return True


def revoke_link(*, audit: Audit) -> None:
    Audit.objects.filter(pk=audit.pk).update(token=None, example=False)


@transaction.atomic
def renew_link(*, audit: Audit) -> None:
    """The old link stops working, and the new one is not published. Whoever asked for the audit is sent it."""
    Audit.objects.filter(pk=audit.pk).update(token=new_token(), example=False)
    leads.send_new_link(Audit.objects.get(pk=audit.pk))


def list_as_example(*, audit: Audit, listed: bool) -> None:
    if listed and not audit.token:
        raise UserError(f"{audit} has no link. Make a new one first.")
    Audit.objects.filter(pk=audit.pk).update(example=listed)


class AuditCalls:
    """The purpose of an audit's batch."""

    def record(self, call: Call, reply: Reply) -> None:
        audit = Audit.objects.select_related("batch").get(batch=call.batch_id)
        if call.subject_as(CallSubject)["driver"] != WRITER:
            DRIVERS[call.subject_as(CallSubject)["driver"]].record(audit, call, reply)
        elif written := buyer_requests.store(audit, call, reply):
            _begin(audit, written)

    def finish(self, batch: Batch) -> None:
        if not (audit := Audit.objects.running().filter(batch=batch).first()):
            return
        if retries.use_spare_round(batch):
            return
        if audit.request_set_id:
            for driver in DRIVERS.values():
                driver.idle(audit)
        elif writer := next_reader(list(batch.calls.order_by("id"))):
            _ask_for_requests(audit, writer)
        if not batch.calls.unended().exists():
            holds.hold_for_outage(audit)


def _ask_for_requests(audit: Audit, writer: Assistant) -> None:
    batches.add_calls([buyer_requests.writing_call(audit, writer, {"driver": WRITER})])


def _begin(audit: Audit, requests: RequestSet) -> None:
    audit.request_set = requests
    audit.save(update_fields=["request_set"])
    for driver in DRIVERS.values():
        driver.begin(audit)
