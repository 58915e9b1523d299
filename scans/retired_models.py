"""Warns before a model is shut down, and moves an unfinished window to the model that replaces it."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from index.jobs.claiming import JobWork
from index.models import Assistant, PanelMember, Window
from scans import assistants
from scans.alerts import alert
from scans.assistants import AskError, Fault
from scans.calls import batches, queues
from scans.calls.keys import credentials
from scans.models import Batch, Call, ModelCheck
from scans.panel import chosen_by_industries, in_use

# Only these providers publish shutdown dates. Looking one up is free.
ANNOUNCING_PROVIDERS = ("openai", "anthropic")
RECHECK = timedelta(days=1)


def _models_of(assistant: Assistant) -> list[str]:
    return list(dict.fromkeys(filter(None, [assistant.model, assistant.small_model])))


def schedule_checks() -> None:
    """Keep one daily check for each model that the panel uses."""
    used = {
        (assistant.provider, model)
        for assistant in in_use()
        if assistant.provider in ANNOUNCING_PROVIDERS
        for model in _models_of(assistant)
    }
    checks = {(check.provider, check.model): check for check in ModelCheck.objects.all()}
    for key in checks.keys() - used:
        checks[key].delete()
    for provider, model in sorted(used - checks.keys()):
        ModelCheck.objects.get_or_create(provider=provider, model=model, defaults={"due_at": timezone.now()})


def warnings() -> list[str]:
    """What the vendors have announced about the models that enabled assistants use."""
    checks = ModelCheck.objects.exclude(warning="")
    announced = {(check.provider, check.model): check.warning for check in checks}
    return [
        f"{assistant.name}: {announced[assistant.provider, model]} Choose another model in the admin."
        for assistant in dict.fromkeys([*Assistant.objects.filter(enabled=True), *chosen_by_industries()])
        for model in _models_of(assistant)
        if (assistant.provider, model) in announced
    ]


class ModelChecks(JobWork[ModelCheck, str]):
    """Asks the vendors whether a model is to be shut down."""

    kind = "models"

    def __init__(self) -> None:
        super().__init__(ModelCheck.objects.all())

    def perform(self, job: ModelCheck) -> str:
        try:
            return assistants.check_model(job.provider, credentials(job.provider), job.model)
        except AskError:
            return job.warning  # if the model is really gone, its next call reports that

    @transaction.atomic
    def record(self, job: ModelCheck, result: str) -> None:
        now = timezone.now()
        if job.release(ModelCheck.State.WAITING, now + RECHECK, warning=result) and result:
            alert(
                key=f"shutdown {now:%Y-%m} {result}"[:200],  # a reminder each month
                subject=result,
                body="Choose another model for its assistant in the admin, or scans will stop when it is gone.",
            )

    def give_up(self, job: ModelCheck, error: Exception | None) -> None:
        self.record(job, job.warning)


def _replaced(window: Window) -> list[PanelMember]:
    """The panel members whose assistant has been given another model since the window opened."""
    return [
        member
        for member in window.panel.select_related("assistant")
        if member.assistant.model not in ("", member.model) and member.assistant.provider == member.provider
    ]


def take_new_models(window: Window, batch: Batch) -> None:
    """Give its assistant's new model to each panel member that has no answer yet. The caller holds the locks.

    A study's panel is frozen, so a wave keeps its models.
    """
    if window.kind != Window.Kind.SCAN:
        return
    for member in _replaced(window):
        calls = batch.calls.filter(assistant=member.assistant)
        if not member.answers.exists() and not calls.in_flight().exists():
            member.model = member.assistant.model
            member.save(update_fields=["model"])
            estimate = queues.estimate_ask(
                member.provider, member.model, bool(member.search), economy=batch.economy
            )
            batches.change_model(calls, model=member.model, estimate=estimate)


def stranded(window: Window, batch: Batch) -> list[PanelMember]:
    """The panel members whose model is gone, and who cannot take its replacement in this window."""
    gone = batch.calls.filter(state=Call.State.FAILED, fault=Fault.NO_MODEL)
    return [
        member
        for member in _replaced(window)
        if (window.kind != Window.Kind.SCAN or member.answers.exists())
        and gone.filter(assistant=member.assistant).exists()
    ]


def fresh_window_advice(window: Window, member: PanelMember) -> str:
    if window.kind != Window.Kind.SCAN:
        return (
            f"The study’s plan fixes {member.name}’s model as {member.model}, which is no longer available."
        )
    scan = f"shortlist scan {window.industry.slug}"
    return (
        f"{member.name} has already answered here with {member.model}, and one window cannot mix two models."
        f" For a fresh window with {member.assistant.model}, abandon this one (`{scan} --abandon`) and scan again."
    )
