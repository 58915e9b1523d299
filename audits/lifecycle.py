"""Starting, resuming and ending an audit, and who may see its report."""

from dataclasses import asdict, dataclass
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from audits import buyer_requests, leads
from audits.agents import Agent, chat_agents, next_reader, readers
from audits.drivers import DRIVERS, PURPOSE
from audits.models import Audit, CallSubject, Closing, Product, RequestSet, Run, new_token
from audits.products import standing_of, subject_of
from audits.subjects import Subject
from index.errors import UserError
from index.models import Assistant
from scans.assistants import Reply
from scans.assistants.providers import APP_BUILDERS
from scans.calls import batches, money, retries
from scans.calls.keys import require_keys
from scans.calls.pauses import unpause
from scans.models import Batch, Call

SPARE_ROUNDS = 40  # about an hour of outage
WRITER = "writer"  # in a call's subject, in place of a driver's name


@dataclass(frozen=True)
class Plan:
    subject: Subject
    agents: list[Agent]
    not_run: list[dict[str, str]]
    repeated: RequestSet | None
    cost: money.Spend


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
    return Plan(subject, agents, not_run, repeated, cost)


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
) -> Audit:
    """Start an audit. An `unattended` one waits out an outage, instead of counting its runs as failed."""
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
            spare_rounds=SPARE_ROUNDS if unattended else 0,
        ),
        previous=product.audits.filter(status=Audit.Status.FINISHED).first(),
        standing=standing_of(product),
        simulated=settings.SIMULATED,
        example=example,
    )
    Closing.objects.create(audit=audit)
    leads.follow_restart(audit)
    if planned.repeated:
        _begin(audit, planned.repeated)
    else:
        _ask_for_requests(audit, readers()[0])
    return audit


@transaction.atomic
def resume_audit(*, audit: Audit, budget: Decimal | None = None) -> None:
    """Continue the audit, spending up to `budget` more."""
    batches.lock(audit.batch)
    require_running(audit)
    require_keys(audit.batch.calls.unended().values_list("provider", flat=True))
    batches.resume(batch=audit.batch, budget=settings.AUDIT_CAP if budget is None else budget)


def is_held_by_monthly_cap(audit: Audit) -> bool:
    """Whether the month has too little left for the audit's next call, so that resuming would do nothing."""
    call = audit.batch.calls.unended().order_by("id").first()
    return call is not None and money.reservation(call) > money.left_this_month()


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


def end(audit: Audit, status: Audit.Status, failure: str = "") -> bool:
    """End the audit. Returns whether it was still running."""
    row = Audit.objects.running().filter(pk=audit.pk)
    if not row.update(status=status, failure=failure, ended_at=timezone.now()):
        return False
    if status != Audit.Status.ABANDONED:
        leads.report_end(audit, status, failure)
    return True


def revoke_link(*, audit: Audit) -> None:
    Audit.objects.filter(pk=audit.pk).update(token=None, example=False)


def renew_link(*, audit: Audit) -> None:
    """The old link stops working, and the new one is not published."""
    Audit.objects.filter(pk=audit.pk).update(token=new_token(), example=False)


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
            return
        tried = list(batch.calls.order_by("id"))
        if writer := next_reader(tried):
            _ask_for_requests(audit, writer)
        else:
            end(audit, Audit.Status.FAILED, f"The requests could not be written. {tried[-1].detail}")


def _ask_for_requests(audit: Audit, writer: Assistant) -> None:
    batches.add_calls([buyer_requests.writing_call(audit, writer, {"driver": WRITER})])


def _begin(audit: Audit, requests: RequestSet) -> None:
    audit.request_set = requests
    audit.save(update_fields=["request_set"])
    for driver in DRIVERS.values():
        driver.begin(audit)
